use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn bans(strings: &[&str]) -> Bans {
    let mut bans = Bans::default();
    strings.iter().filter_map(|string| Ban::of(string, 7)).for_each(|ban| bans.add(ban));
    bans
}

#[test]
fn a_string_is_found_however_it_is_escaped() {
    let bans = bans(&["pä\"s/s🔑"]);
    for written in ["pä\"s/s🔑", r#"p\u00e4\"s\/s\ud83d\udd11"#, r#"p\\u00E4\\\"s/s🔑"#] {
        assert_eq!(bans.remove_from_text(&format!("a\\t{written}\\n")), r"a\t[REDACTED]\n");
    }
}

#[test]
fn json_stays_valid_and_its_lines_as_many() {
    let bans = bans(&["newpass", "123456", "456789"]);
    let lines = "{\"a\":\"\\newpass newpass\",\"b\":-9123456789.5}\nplain newpass\n";
    let expected = "{\"a\":\"\\newpass [REDACTED]\",\"b\":\"[REDACTED]\"}\nplain [REDACTED]\n";
    assert_eq!(bans.remove_from_json(lines), expected);
}

#[test]
fn stored_bans_still_match() {
    let ban = Ban::of("swordfish", 7).unwrap();
    assert_eq!((ban.tag, hex::encode(&ban.hash[..8])), (42279, "22c24f972e0311f3".into()));
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn no_text_hides_a_string(
        secret in "[a-c\"\\\\é]{6,9}",
        before in "[a-cnu0\"\\\\é\n]{0,9}",
        after in "[a-cnu0\"\\\\é\n]{0,9}",
    ) {
        let (bans, text) = (bans(&[&secret]), format!("{before}{secret}{after}"));
        prop_assert!(!bans.remove_from_text(&text).contains(&secret));
        let line = json!({ "text": text }).to_string();
        let left: Value = serde_json::from_str(&bans.remove_from_json(&line)).unwrap();
        prop_assert!(!left["text"].as_str().unwrap().contains(&secret));
    }
}
