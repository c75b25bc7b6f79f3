//! Secrets in the shapes and layouts that agents meet reach no export.

use serde_json::json;

use crate::harness::*;

/// `§` stands for the secret, which is made up at run time so that no scanner finds one here.
const LAYOUTS: [&str; 12] = [
    "Try dvc_server_§ next",
    "Try acme_live_§ next",
    "DB_PASSWORD_PROD=§",
    "     7→  - name: ADMIN_PW\r\n     8→    value: §\r\n",
    "+user,password\n+ann,§\n",
    "app/settings.py:3:KEY = os.getenv(\"API_KEY_2\", \"§\")",
    "ENV DEPLOY_PAT §",
    "sqlcmd -U sa -P '§'",
    "db.test:5432:shop:app:§",
    "password: k(9];§",
    "**API Key:** `§`",
    "The password for staging is §.",
];
const CODE: &str = "password = request.form[field]";

fn secret(number: usize) -> String {
    "q7Zk2WmB9xTf4LcR8vNd3HpY6sGj5".chars().cycle().skip(number).take(32).collect()
}

#[test]
fn no_layout_of_a_secret_is_exported() {
    let texts = LAYOUTS.iter().enumerate().map(|(at, layout)| layout.replace('§', &secret(at)));
    let field = json!({"env": [{"value": secret(LAYOUTS.len()), "name": "DB_PASSWORD"}]});
    let contents = texts.chain([CODE.to_owned()]).flat_map(|text| {
        let input = json!({"command": text, "options": field});
        [
            json!(text),
            json!([{"type": "tool_use", "id": "t", "name": "Bash", "input": input}]),
            json!([{"type": "tool_result", "tool_use_id": "t", "content": text}]),
        ]
    });
    let log: String =
        contents.enumerate().map(|(record, it)| claude_line("/code/app", record, it)).collect();
    let home = Home::new();
    home.write(&claude_log(1), log);
    home.run(&["index"]);

    let session = id(1);
    for format in [&[][..], &["--format=json", "--include-tools"]] {
        let export = home.run(&[&["export", &session], format].concat());
        assert!(
            export.contains(CODE) && export.contains("sqlcmd -U sa -P '[REDACTED]'"),
            "{export}"
        );
        for number in 0..=LAYOUTS.len() {
            assert!(!export.contains(&secret(number)[..12]), "{number} is in {export}");
        }
    }
}
