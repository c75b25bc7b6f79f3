//! What a server, and the commands beside it, say about it.

use crate::harness::*;

#[test]
fn commands_say_when_the_server_has_not_read_the_settings() {
    let home = Home::new();
    let remarks = || String::from_utf8(home.command(&["status"]).output().unwrap().stderr).unwrap();
    let server = home.serve();
    assert_eq!(remarks(), "");
    home.configure("[briefing]\nsessions = 3");
    assert_eq!(remarks().matches("restart it").count(), 1);
    let _server = home.restart(server);
    assert_eq!(remarks(), "");
}

#[test]
fn a_second_server_is_told_of_the_first() {
    let home = Home::new();
    let server = home.serve();
    let error = home.fail(&["serve", "--listen", server.url.trim_start_matches("http://")]);
    assert!(error.contains(&format!("already running at {}", server.url)), "{error}");
}

#[test]
fn a_server_advises_installing_only_until_that_is_done() {
    let home = Home::new();
    let welcome = || {
        let server = home.serve();
        eventually("the server has welcomed us", || server.log().contains("read your history"));
        server.log()
    };
    assert!(welcome().contains("longhouse install"));
    home.run(&["install"]);
    assert!(!welcome().contains("longhouse install"));
}

#[test]
fn a_health_check_can_insist_on_a_server() {
    let home = Home::new();
    assert!(home.fail(&["health", "--server"]).contains("no server is running"));
    assert!(!home.data().exists());
    let _server = home.serve();
    assert!(home.run(&["health", "--server"]).contains("healthy"));
}
