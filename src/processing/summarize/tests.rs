//! Summaries from a mock server.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::{Json, Router, routing::post};
use http::StatusCode;
use serde_json::{Value, json};

use super::*;
use crate::model::{Event, Role};
use crate::processing::{TranscriptOptions, build_transcript};

const KEY: &str = "made-up-model-key";

type Requests = Arc<Mutex<Vec<Value>>>;

async fn serve(
    answer: impl Fn(&Value) -> (u16, Value) + Clone + Send + Sync + 'static,
) -> (ModelClient, Requests) {
    let requests = Requests::default();
    let seen = requests.clone();
    let handler = move |Json(request): Json<Value>| async move {
        let (status, body) = answer(&request);
        seen.lock().unwrap().push(request);
        let headers = [("retry-after", "7"), ("location", "/v1/chat/completions")];
        (StatusCode::from_u16(status).unwrap(), headers, Json(body))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let client = client_of(&listener, Duration::from_secs(30));
    let router = Router::new().route("/v1/chat/completions", post(handler));
    tokio::spawn(async { axum::serve(listener, router).await });
    (client, requests)
}

fn client_of(listener: &tokio::net::TcpListener, timeout: Duration) -> ModelClient {
    let base_url = format!("http://{}/v1/", listener.local_addr().unwrap());
    let api_key = Some(KEY.to_owned());
    let settings =
        ModelSettings { model: "m".into(), base_url, api_key, timeout, output_tokens: 99 };
    ModelClient::new(settings).unwrap()
}

fn completion(content: &str, finish_reason: &str) -> Value {
    json!({
        "choices": [{"message": {"content": content}, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 300, "completion_tokens": 20},
    })
}

fn transcript(prompt: &str) -> SessionTranscript {
    let options = TranscriptOptions { redact_secrets: false, ..Default::default() };
    build_transcript("s", &[Event::message(Role::User, prompt)], Default::default(), &options)
}

#[tokio::test]
async fn secrets_go_neither_out_nor_in() {
    let secret = concat!("DB_PASSWORD=", "tr0ub4dor-3x");
    let reply = json!({
        "title": KEY,
        "summary": format!("Set {secret}"),
        "decisions": ["loose", {"subject": "Queue", "decision": "Use a table", "reason": null}],
    });
    let (client, requests) = serve(move |_| (200, completion(&reply.to_string(), "stop"))).await;
    let made = structured_summary(&transcript(secret), &client).await.unwrap();
    assert_eq!(made.summary.title, "[REDACTED]");
    assert_eq!(made.summary.summary, "Set DB_PASSWORD=[REDACTED]");
    assert_eq!((made.summary.decisions.len(), made.tokens), (1, 320));
    let request = &requests.lock().unwrap()[0];
    assert!(request.as_object().unwrap().keys().eq(["model", "messages", "max_tokens"]));
    assert!(!request.to_string().contains("tr0ub4dor"));
}

#[tokio::test]
async fn the_name_of_the_limit_is_learnt_once() {
    let (client, requests) = serve(|request| match request.get("max_tokens") {
        Some(_) => (400, json!({"error": {"message": "Unsupported parameter: 'max_tokens'"}})),
        None => (200, json!({"choices": [{"message": {"content": "Fixed it."}}]})),
    })
    .await;
    let results = batch_summarize(&[transcript("a"), transcript("b")], &client, 1).await;
    assert!(results.iter().all(|result| result.as_ref().unwrap().tokens > 100));
    assert_eq!(requests.lock().unwrap().len(), 3);
}

#[tokio::test]
async fn failures_are_told_apart_and_not_retried() {
    let error = |code: &str| json!({"error": {"code": code, "message": KEY}});
    for (status, body, text, affects_all, spent) in [
        (401, error(""), "HTTP 401", true, 0),
        (429, error("insufficient_quota"), "quota", true, 0),
        (429, error(""), "rate limit", false, 0),
        (503, error(""), "HTTP 503", false, 0),
        (307, error(""), "redirected", true, 0),
        (200, error(""), "reported an error", false, 0),
        (200, completion("Fixed", "length"), "cut off", false, 320),
        (200, completion("", "stop"), "empty", false, 320),
    ] {
        let (client, requests) = serve(move |_| (status, body.clone())).await;
        let error = quick_summary(&transcript("a"), &client).await.unwrap_err();
        assert!(error.to_string().contains(text) && !error.to_string().contains(KEY), "{error}");
        assert_eq!((error.affects_all_calls(), error.tokens_spent()), (affects_all, spent));
        assert_eq!(error.retry_after(), (spent == 0).then_some(Duration::from_secs(7)));
        assert_eq!(requests.lock().unwrap().len(), 1);
    }
}

#[tokio::test]
async fn a_mute_server_times_out() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let client = client_of(&listener, Duration::from_millis(50));
    let error = quick_summary(&transcript("a"), &client).await.unwrap_err();
    assert_eq!(error.cause, crate::processing::endpoint::Cause::Timeout);
}
