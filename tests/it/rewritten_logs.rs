//! A log that loses lines keeps them in the archive, in order.

use std::ops::Range;

use crate::harness::*;

fn lines(records: &[Range<usize>]) -> String {
    records.iter().cloned().map(claude_lines).collect()
}

fn import(home: &Home, log: String) {
    home.write(&claude_log(1), log);
    home.run(&["index"]);
}

#[track_caller]
fn assert_holds(home: &Home, records: Range<usize>) {
    assert_eq!(home.run(&["export", &id(1), "--format", "jsonl"]), claude_lines(records.clone()));
    let said = Vec::from_iter(records.map(|record| format!("Message word{record} here")));
    assert_eq!(texts(&home.json(&["export", &id(1)]), "content_text"), said);
}

#[test]
fn a_log_that_is_replaced_by_a_shorter_one_is_exported_and_restored_whole() {
    let home = Home::new();
    import(&home, claude_lines(0..100));
    import(&home, claude_lines(100..102));
    assert_holds(&home, 0..102);
    import(&home, claude_lines(100..104));
    home.run(&["index", "--rebuild"]);
    assert_holds(&home, 0..104);
    assert!(home.run(&["view", &id(1), "-n", "1", "-C", "0"]).contains("word100"));

    std::fs::remove_file(home.path(&claude_log(1))).unwrap();
    home.run(&["restore", &id(1)]);
    assert_eq!(std::fs::read_to_string(home.path(&claude_log(1))).unwrap(), claude_lines(0..104));
    assert_eq!(home.json(&["index"])["events_inserted"], 0);
    import(&home, claude_lines(0..106));
    assert_holds(&home, 0..106);
}

#[test]
fn a_log_that_diverges_again_and_again_keeps_its_order() {
    let home = Home::new();
    import(&home, claude_lines(0..20));
    import(&home, lines(&[0..10, 20..30]));
    import(&home, lines(&[0..10, 20..24, 30..34]));
    import(&home, lines(&[2..4, 6..8, 22..24, 32..40]));
    assert_holds(&home, 0..40);
}

#[test]
fn a_long_log_that_loses_lines_in_several_pieces_keeps_its_order() {
    let line = |record: usize| {
        claude_line("/code/app", record, format!("{}{record}", " ".repeat(100_000)))
    };
    let home = Home::new();
    import(&home, (0..60).map(line).collect());
    import(&home, (0..62).filter(|record| record % 25 != 3).map(line).collect());
    assert!(
        home.run(&["export", &id(1), "--format", "jsonl"]) == String::from_iter((0..62).map(line))
    );
    let said = texts(&home.json(&["export", &id(1)]), "content_text");
    assert!(said.iter().map(|text| text.trim().parse::<usize>().unwrap()).eq(0..62));
}

#[test]
fn a_line_that_was_edited_is_not_lost() {
    let (home, edited) = (Home::new(), claude_lines(0..6).replace("word2", "other"));
    import(&home, claude_lines(0..6));
    import(&home, edited.clone());
    assert_eq!(home.run(&["export", &id(1), "--format", "jsonl"]), edited);
}
