//! Requests that are too large, too many or too slow.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use reqwest::Method;
use serde_json::json;

use crate::harness::*;

const MIB: usize = 1 << 20;

/// Sends the head of a POST whose body is still to come.
fn begin(api: &Api, route: &str, length: usize) -> TcpStream {
    let mut stream = TcpStream::connect(api.url.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let head = format!(
        "POST {route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\nConnection: close\r\n\
         Content-Length: {length}\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).unwrap();
    stream
}

fn reply(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn a_client_that_sends_everything_before_it_reads_learns_the_limit() {
    let home = Home::new();
    let server = home.serve();
    for (route, limit) in [("/api/agents/heartbeat", "8 MiB"), ("/mcp", "256 KiB")] {
        let mut stream = begin(&server, route, 40 * MIB);
        stream.write_all(&vec![b' '; 40 * MIB]).unwrap();
        let reply = reply(stream);
        assert!(reply.starts_with("HTTP/1.1 413") && reply.contains(limit), "{reply}");
    }
}

#[test]
fn large_bodies_share_a_limit_that_does_not_hold_up_small_ones() {
    let home = Home::new();
    let server = home.serve();
    let stall = |_| {
        let mut stream = begin(&server, "/api/agents/heartbeat", 8 * MIB);
        stream.write_all(&vec![b' '; 8 * MIB - 1]).unwrap();
        stream
    };
    let large = || {
        let body = format!("{{}}{}", " ".repeat(4 * MIB));
        answer(server.request(Method::POST, "heartbeat").body(body))
    };
    let mut stalled: Vec<_> = (0..8).map(stall).collect();
    eventually("a large body is refused", || {
        stalled.push(stall(0));
        let (status, problem) = large();
        status == 429 && problem["detail"].as_str().unwrap().contains("64 MiB")
    });
    server.post("heartbeat", &json!({}));
    drop(stalled);
    eventually("there is room again", || large().0 == 204);
}

#[test]
fn a_refused_body_tells_its_client_not_to_use_the_connection_again() {
    let home = Home::new();
    let server = home.serve();
    let post = |body: String| server.request(Method::POST, "heartbeat").body(body).send().unwrap();
    assert_eq!(post(" ".repeat(9 * MIB)).headers()["connection"], "close");
    assert_eq!(post("{}".into()).headers().get("connection"), None);
}

#[test]
fn a_body_that_stops_is_given_up_on() {
    let home = Home::new();
    let server = home.serve();
    for stream in ["/api/agents/ingest", "/mcp"].map(|route| begin(&server, route, 10)) {
        let reply = reply(stream);
        assert!(reply.starts_with("HTTP/1.1 429"), "{reply}");
        assert!(reply.contains("retry-after: 1") && reply.contains("20 s"), "{reply}");
    }
}

#[test]
fn exports_that_nobody_reads_leave_the_database_free() {
    let home = Home::new();
    let server = home.serve();
    // Larger than a socket's buffers, so that the server has to wait for its client.
    let event = json!({"role": "assistant", "content_text": " ".repeat(16_000) + "done"});
    let receipt = server.ingest(&json!({"provider": "demo", "events": vec![event; 1000]}));
    let route = format!("sessions/{}/export", receipt["session_id"].as_str().unwrap());
    let export = || server.request(Method::GET, &route).send().unwrap();
    let unread: Vec<_> = (0..32).map(|_| export()).collect();
    assert!(unread.iter().all(|response| response.status() == 200));
    assert_eq!(export().status(), 429);
    assert_eq!(server.get("/api/health")["status"], "healthy");
    drop(unread);
    eventually("exports are taken again", || export().status() == 200);
}

#[test]
fn a_query_too_long_for_a_url_is_not_blamed_on_the_server() {
    let home = Home::new();
    let query = "数".repeat(10_000);
    assert!(home.fail(&["search", &query]).contains("64 KiB"));
    let _server = home.serve();
    assert!(home.fail(&["search", &query]).contains("64 KiB"));
}

#[test]
fn a_name_is_measured_before_it_is_redacted() {
    let home = Home::new();
    let server = home.serve();
    let version = format!("ghp_{}", "aB3".repeat(400));
    let upload = with(chat(1, 5, "Count the herons", "Nine."), json!({"version": version}));
    let (status, problem) = answer(server.request(Method::POST, "ingest").json(&upload));
    assert!(
        status == 422 && problem.to_string().contains("version: the limit"),
        "{status} {problem}"
    );
}
