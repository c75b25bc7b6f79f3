//! Secrets go, and everything else stays.

use std::time::{Duration, Instant};

use proptest::prelude::*;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::rule::{self, Shape};
use super::*;
use crate::model::{PlanItem, Role};

/// Fills in the marks that `rule` describes.
fn made_up(template: &str) -> String {
    static MARK: std::sync::LazyLock<Regex> =
        std::sync::LazyLock::new(|| Regex::new(r"<([ahUd])(\d+)>").unwrap());
    let fill = |mark: &Captures| -> String {
        let alphabet = match &mark[1] {
            "a" => "q7Zk2WmB9xTf4LcR8vNd3HpY6sGj5",
            "h" => "9f3c07ab5e1d8",
            "U" => "Q7ZK2WMB4XTF5",
            _ => "4815162",
        };
        alphabet.chars().cycle().take(mark[2].parse().unwrap()).collect()
    };
    MARK.replace_all(template, fill).into_owned()
}

fn armoured(body: &str) -> String {
    let marker = |word| format!("-----{word} RSA PRIVATE {}-----", "KEY");
    made_up(&body.replace("BEGIN", &marker("BEGIN")).replace("END", &marker("END")))
}

/// As plain text, in a JSON string, and in JSON inside a JSON string.
fn assert_becomes(text: &str, expected: &str) {
    assert_eq!(redact_secrets(text), expected);
    assert_eq!(redact_secrets(expected), expected);
    let wrap = |text: &str| json!({"id": 1, "text": text}).to_string();
    assert_eq!(redact_json(&wrap(text)), wrap(expected));
    assert_eq!(redact_json(&wrap(&wrap(text))), wrap(&wrap(expected)));
}

#[test]
fn every_rule_redacts_its_sample() {
    for rule in rule::all() {
        let sample = made_up(rule.sample);
        let redacted = redact_secrets(&sample);
        assert!(redacted.contains(rule.placeholder), "{sample} became {redacted}");
        assert!(
            matches!(rule.shape, Shape::Phrase | Shape::Amid) || redacted == rule.placeholder,
            "{redacted}"
        );
        assert!(!redacted.contains(&made_up("<a6>")), "{redacted}");
        for before in ["é\n", "use ", "\u{1b}[1;32m", "\n-", "a\\n", "'"] {
            assert_becomes(&format!("{before}{sample}\nok"), &format!("{before}{redacted}\nok"));
        }
    }
}

#[test]
fn named_values_are_redacted() {
    for (around, secret) in [
        ("export DB_PASSWORD=§ && run", "swordfish"),
        ("DB_PASS=§\nPORT=1", "p@ss&w0rd!"),
        ("JWT_SECRET=§", "my-very-own-phrase"),
        ("MAPS_KEY=§", "<a24>"),
        ("  password: §\n  user: app", "swordfish"),
        ("  12→  POSTGRES_PASSWORD: §\n", "swordfish"),
        ("The password: §.", "hunter2"),
        ("config = {'password': '§'}", "x"),
        ("{\n  \"password\": \"§\"\n}", "x"),
        ("3: {\"a\":\"{\\\"client_secret\\\":\\\"§\\\"}\"}", "<a20>"),
        ("passphrase = \"§\"", "correct horse battery staple"),
        ("const API_KEY: &str = \"§\";", "<h32>"),
        ("env[\"AUTH_TOKEN\"] = \"§\"", "<h40>"),
        ("token = §", "<a30>"),
        ("deploy --api-key § --force", "<a20>"),
        ("deploy --password=§", "hunter2"),
        ("curl -H 'X-Api-Key: §' localhost", "<a20>"),
        ("Authorization: Basic §", "<a22>=="),
        ("Cookie: §\nHost: a", "theme=dark; sid=<a32>"),
        ("cookie: none, password=§", "hunter2"),
        ("DB_PASSWORD=§\nPORT=1", "k(9]x!q"),
        ("API_TOKEN=§", "abcdefghijklmnop"),
        ("user=app\npassword=§", "correct-horse"),
        ("Use password=§ there", "SuperSecret99"),
        ("**Password:** §", "<a10>"),
        ("GET /a?access_token=§&page=2", "<a20>"),
        ("Server=db;Password=§;Port=1", "<a10>"),
        ("AccountName=a;AccountKey=§;Suffix=b", "<a86>=="),
        ("<password>§</password>", "swordfish"),
        ("postgres://app:§@db:5432/shop", "p@ss:word1"),
        ("redis://:§@cache", "swordfish"),
        ("https://§@git.test/a.git", "<h40>"),
    ] {
        assert_becomes(&around.replace('§', &made_up(secret)), &around.replace('§', "[REDACTED]"));
    }
}

/// In `layouts.txt` a secret stands in `⟦⟧`, and `⏎` breaks a line.
fn layouts() -> impl Iterator<Item = (String, String)> {
    let secret = Regex::new("⟦.*?⟧").unwrap();
    include_str!("layouts.txt").lines().map(move |line| {
        let layout = made_up(line).replace('⏎', "\n");
        (layout.replace(['⟦', '⟧'], ""), secret.replace_all(&layout, "[REDACTED]").into_owned())
    })
}

/// A file as it is, with Windows line ends, and as the agents' tools, `grep` and a diff show it.
fn views(text: &str) -> Vec<String> {
    let behind = |margin: fn(usize) -> String| -> String {
        text.lines().zip(9..).map(|(line, number)| format!("{}{line}\n", margin(number))).collect()
    };
    vec![
        text.to_owned(),
        format!("{text}\n").replace('\n', "\r\n"),
        behind(|number| format!("{number:>6}→")),
        behind(|number| format!("{number:>6}\t")),
        behind(|number| format!("deploy/app.txt:{number}:")),
        behind(|_| "+".to_owned()),
        behind(|_| "-".to_owned()),
    ]
}

#[test]
fn layouts_lose_their_secrets_in_every_view() {
    for (text, expected) in layouts() {
        let is_json = serde_json::from_str::<Value>(&text).is_ok();
        let shown = views(&text).into_iter().zip(views(&expected));
        for (text, expected) in shown.take(if is_json { 2 } else { usize::MAX }) {
            assert_becomes(&text, &expected);
        }
    }
}

#[test]
fn the_most_exact_placeholder_is_used() {
    for (text, expected) in [
        ("api_key=\"sk-ant-<a40>\"", "api_key=\"[ANTHROPIC_KEY]\""),
        ("aws_secret_access_key = <a20>/<a19>", "aws_secret_access_key = [AWS_SECRET]"),
        ("Authorization: Bearer <a900>", "Authorization: Bearer [BEARER_TOKEN]"),
        ("https://ci:ghp_<a36>@git.test", "https://ci:[GITHUB_TOKEN]@git.test"),
    ] {
        assert_becomes(&made_up(text), expected);
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    for text in include_str!("ordinary.txt").lines().map(made_up) {
        let text = text.replace('⏎', "\n");
        assert_becomes(&text, &text);
    }
    let mention = armoured("if text.starts_with(\"BEGIN\") && text.ends_with(\"END\") {");
    assert_becomes(&mention, &mention);
}

#[test]
fn private_keys_go_whole() {
    for (text, expected) in [
        ("a\nBEGIN\n<a64>\n<a64>\n<a6>==\nEND\nb", "a\n[PRIVATE_KEY]\nb"),
        ("BEGIN\nProc-Type: 4,X\nDEK-Info: AES,<h32>\n\n<a64>\nEND", "[PRIVATE_KEY]"),
        ("  1→BEGIN\n  2→<a64>\n  3→<a9>\n  4→END\n  5→b", "  1→[PRIVATE_KEY]\n  5→b"),
        ("k = \"BEGIN\\n<a64>\\n<a12>\\nEND\\n\"", "k = \"[PRIVATE_KEY]\\n\""),
        ("BEGIN\n<a64>\n<a20>\n(cut) Next step", "[PRIVATE_KEY]\n(cut) Next step"),
        ("tail:\n<a64>\n<a64>\n<a8>\nEND\nb", "tail:\n[PRIVATE_KEY]\nb"),
    ] {
        assert_becomes(&armoured(text), expected);
    }
    let lines = armoured("BEGIN\n<a64>\nEND\n{}");
    assert_eq!(redact_json(&lines), "[PRIVATE_KEY]\n\n\n{}");
    let patch = armoured(r#"{"lines":["+BEGIN","+<a64>","+END"," b"]}"#);
    assert_eq!(redact_json(&patch), r#"{"lines":["+[PRIVATE_KEY]","",""," b"]}"#);
}

#[test]
fn json_changes_only_where_the_secret_is() {
    for (around, secret) in [
        (r#"{ "a" : "\u00e9\/\ud83d\ude00\ud83d", "password" : "§", "n": 1.0e3 }"#, r#"a\"b\\"#),
        (r#"{"a":"\ud83d\ude00\ud83d DB_PASSWORD\u003d§\n"}"#, "swordfish"),
        (r#"{"p\u0061ssword":"§"}"#, "swordfish"),
        (r#"{"a":"postgres:\/\/app:§@db"}"#, "swordfish"),
        (r#"[{"name":"DB_PASSWORD","value":"§"}]"#, "swordfish"),
        (r#"{"headers":{"Authorization":"Basic §"}}"#, "<a24>"),
        ("{\"a\":1}\r\n{\"password\":\"§", "swordf"),
        ("{\"a\":\"cut\nrest\\nDB_PASSWORD=§\\nB\"}\n{}", "swordfish"),
        (r#""DB_PASSWORD=\"§\"""#, "swordfish"),
    ] {
        let text = around.replace('§', &made_up(secret));
        assert_eq!(redact_json(&text), around.replace('§', "[REDACTED]"));
    }
    let binary =
        made_up(r#"{"data":"<a99>/AIza<a35>+<a9>=","signature":"<a9>-sk-<a40>_hf_<a34>"}"#);
    assert!(matches!(redact_json(&binary), Cow::Borrowed(_)));
}

#[test]
fn no_copy_in_an_event_keeps_the_secret() {
    let secret = made_up("<a14>");
    for words in [vec!["deploy", "--password", &secret], vec!["sshpass", "-p", &secret, "ssh"]] {
        let words: Vec<String> = words.into_iter().map(str::to_owned).collect();
        let (command, input) = (words.join(" "), json!({"command": words}));
        let plan = vec![PlanItem { text: command.clone(), done: false }];
        let mut event = Event {
            tool_input_json: RawJson::of(&input),
            tool_output_text: Some(command.clone()),
            effects: vec![Effect::Command(command.clone()), Effect::Plan(plan)],
            raw_json: Some(json!({"arguments": input.to_string()}).to_string()),
            ..Event::message(Role::Assistant, command)
        };
        redact_event(&mut event);
        let stored = serde_json::to_string(&event).unwrap();
        assert!(!stored.contains(&secret), "{stored}");
        assert_eq!(stored.matches("[REDACTED]").count(), 6);
    }
}

#[test]
fn repeated_clues_take_linear_time() {
    let markers = [armoured("BEGIN"), armoured("END")];
    let pieces = [
        "token=",
        "token=\"",
        "cookie:",
        "-eyJa",
        "/sk-a",
        "a://b:",
        "mysql -p",
        "[\"pwd\",",
        "<password>",
        "name:password:value:",
        "a,password\n",
        "kind: Secret\n",
        "password is ",
        "a1B2_",
        "a:5432:",
    ];
    for piece in pieces.into_iter().chain(markers.iter().map(String::as_str)) {
        let time = |repeats| {
            let (text, start) = (piece.repeat(repeats), Instant::now());
            redact_json(&text);
            start.elapsed()
        };
        // Sixteen times the text would take 256 times as long if the time were quadratic.
        let allowed = time(250) * 80 + Duration::from_millis(200);
        assert!((0..3).any(|_| time(4000) < allowed), "{piece}");
    }
}

fn fragments() -> impl Strategy<Value = String> {
    let samples: Vec<_> = rule::all().map(|rule| made_up(rule.sample)).collect();
    let syntax = "password|TOKEN|--api-key|cookie|Bearer |://|\\\\u00|\\\\ud83d|[\"'\\\\]{1,2}|\
                  [=:]|[ \n\u{c}]|[,;&@<>{}\\[\\]-]|\\PC|[a-zA-Z0-9]{1,12}";
    let armour = ["BEGIN\n", "\nEND", "<a64>"].map(armoured).to_vec();
    let layouts: Vec<_> = layouts().map(|(text, _)| text).collect();
    let words = layouts.iter().flat_map(|text| text.split_inclusive(' ')).map(str::to_owned);
    let layout_parts: Vec<_> = words.chain(layouts.iter().cloned()).collect();
    let fragment = prop_oneof![
            12 => syntax,
            1 => prop::sample::select(samples),
            1 => prop::sample::select(armour),
    3 => prop::sample::select(layout_parts),
            2 => prop::sample::select(vec!["password=", "\"secret\":\"", "{\"a\":\""]).prop_map_into(),
        ];
    prop::collection::vec(fragment, 0..24).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn redacting_twice_is_redacting_once(text in fragments()) {
        let (plain, lines) = (redact_secrets(&text), redact_json(&text));
        prop_assert_eq!(&redact_secrets(&plain), &plain);
        prop_assert_eq!(&redact_json(&lines), &lines);
        prop_assert_eq!(lines.matches('\n').count(), text.matches('\n').count());
    }

    #[test]
    fn a_random_token_goes_wherever_it_stands(
        prefix in prop::sample::select(vec!["SK", "key-", "acme_live_", "shpat_"]),
        body in "[0-9][a-f][0-9][a-f][0-9][0-9a-f]{27}",
        before in "([a-z ]{0,70}[ \n\"])?",
    ) {
        let line = json!({"text": format!("{before}{prefix}{body}.")}).to_string();
        prop_assert!(!redact_json(&line).contains(&body));
    }

    #[test]
    fn a_source_line_loses_what_its_event_loses(text in fragments(), pretty: bool) {
        let record = json!({"text": text, "list": [text, text]});
        let line = if pretty { format!("{record:#}") } else { record.to_string() };
        let read: Value = serde_json::from_str(&redact_json(&line)).unwrap();
        prop_assert_eq!(read["text"].as_str().unwrap(), redact_secrets(&text));
    }
}
