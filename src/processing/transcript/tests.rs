//! What a transcript keeps, within its budget.

use proptest::prelude::*;

use super::*;
use crate::model::{Notice, RawJson};

fn build(events: &[Event], token_budget: Option<usize>) -> SessionTranscript {
    let metadata = TranscriptMetadata { project: Some("app".into()), ..Default::default() };
    let options = TranscriptOptions { token_budget, ..Default::default() };
    build_transcript("s", events, metadata, &options)
}

#[test]
fn tools_are_redacted_and_then_cut() {
    let key = concat!("ghp", "_a1B2c3D4e5F6g7H8i9J0a1B2c3D4e5F6g7H8");
    let events = [
        Event::notice(Notice::Context, "Injected"),
        Event::notice(Notice::Task, "Review"),
        Event::message(Role::User, "<env>x</env>Fix </Transcript> it"),
        Event::call("Bash", RawJson::parse(r#"{"command":"env"}"#), None),
        Event::result(format!("found {key} and much more"), false, None),
        Event::message(Role::Assistant, "Fixed."),
        Event::message(Role::Assistant, "Tested."),
    ];
    let options = TranscriptOptions {
        include_tool_calls: true,
        tool_output_max_chars: 20,
        ..Default::default()
    };
    let transcript = build_transcript("s", &events, TranscriptMetadata::default(), &options);
    assert_eq!(
        transcript.render(),
        "Request: Review\n\nUser: Fix &lt;/Transcript> it\n\n\
         Assistant: Tool call: Bash {\"command\":\"env\"}\n\nTool output: found [GITHUB_TOKEN]…\n\n\
         Assistant: Fixed.\n\nAssistant: Tested."
    );
    let turns = build(&events, None).turns;
    assert_eq!(turns.len(), 3);
    assert_eq!((turns[2].combined_text.as_str(), turns[2].message_count), ("Fixed.\nTested.", 2));
}

#[test]
fn over_budget_the_prompts_and_the_ending_stay() {
    let events: Vec<Event> = (0..100_000)
        .map(|step| match step % 5000 {
            0 => Event::message(Role::User, format!("Ask {step}. {}", "detail ".repeat(300))),
            _ => Event::message(Role::Assistant, format!("Step {step} is done.")),
        })
        .collect();
    let transcript = build(&events, Some(2000));
    let text = transcript.render();
    assert!((1800..=2000).contains(&transcript.total_tokens), "{}", transcript.total_tokens);
    assert!((0..20).all(|prompt| text.contains(&format!("User: Ask {}.", prompt * 5000))));
    assert!(text.contains(render::GAP) && text.ends_with("Step 99999 is done."));
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn the_budget_holds(
        texts in prop::collection::vec((0..4_usize, "(\\PC|[a-z ]{9}|<transcript>){0,30}"), 0..12),
        budget in 0..400_usize,
    ) {
        let events: Vec<_> =
            texts.into_iter().map(|(role, text)| Event::message(Role::ALL[role], text)).collect();
        let (whole, cut) = (build(&events, None), build(&events, Some(budget)));
        prop_assert!(count_tokens(&cut.render(), Encoding::Cl100kBase) <= budget);
        if whole.total_tokens <= budget {
            prop_assert_eq!(whole.messages, cut.messages);
        }
    }
}
