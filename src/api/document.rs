//! The OpenAPI document: what the routes declare, and what holds for all of them.

use serde_json::{Value, json};
use utoipa::PartialSchema;

use crate::model::Problem;

/// Empty, these mean something. Any other parameter that is empty counts as left out.
pub(super) const KEPT_WHEN_EMPTY: [&str; 2] = ["q", "query"];

/// These may be sent as numbers too, though the server writes times only as text.
const UPLOADED_TIMES: [(&str, &str); 4] = [
    ("Upload", "started_at"),
    ("Upload", "ended_at"),
    ("Upload", "log_started_at"),
    ("Event", "timestamp"),
];

pub fn document() -> Value {
    let mut document = json!(super::routes().into_openapi());
    document["info"] = json!({ "title": "Longhouse", "version": env!("CARGO_PKG_VERSION") });
    document["security"] = json!([{ "token": [] }, {}]);
    let components = &mut document["components"];
    components["securitySchemes"] = json!({ "token": { "type": "http", "scheme": "bearer" } });
    components["schemas"]["Problem"] = json!(Problem::schema());
    components["schemas"]["Upload"]["properties"]["provider"]["minLength"] = json!(1);
    components["schemas"]["SessionPatch"]["properties"]["project"]["minLength"] = json!(1);
    for (schema, field) in UPLOADED_TIMES {
        let forms = &mut components["schemas"][schema]["properties"][field]["oneOf"];
        if let Some(forms) = forms.as_array_mut() {
            forms.push(json!({ "type": "number", "minimum": 0, "description": "Unix time" }));
        }
    }
    for path in members(&mut document["paths"]) {
        members(path).for_each(complete_operation);
    }
    widen_unsigned_numbers(&mut document);
    document
}

/// The values of an object, or the items of a list.
fn members(value: &mut Value) -> Box<dyn Iterator<Item = &mut Value> + '_> {
    match value {
        Value::Object(object) => Box::new(object.values_mut()),
        Value::Array(list) => Box::new(list.iter_mut()),
        _ => Box::new(std::iter::empty()),
    }
}

fn complete_operation(operation: &mut Value) {
    operation["responses"]["default"] = json!({
        "description": "What is wrong and what to do",
        "content": { "application/json": { "schema": { "$ref": "#/components/schemas/Problem" } } },
    });
    // It shares its parameters with the plain list, where the query is optional.
    let needs_query = operation["operationId"] == "semantic";
    for parameter in operation.get_mut("parameters").into_iter().flat_map(members) {
        if needs_query && parameter["name"] == "query" {
            parameter["required"] = json!(true);
        }
        if parameter["in"] != "query" || KEPT_WHEN_EMPTY.iter().any(|it| parameter["name"] == *it) {
            continue;
        }
        if parameter["required"] == true {
            parameter["schema"]["minLength"] = json!(1);
        } else {
            parameter["allowEmptyValue"] = json!(true);
        }
    }
}

/// utoipa calls a `u32` an `int32` and a `u64` an `int64`, which hold only half of their values.
fn widen_unsigned_numbers(value: &mut Value) {
    if value["format"] == "int32" && value["minimum"] == 0 {
        value["format"] = json!("int64");
        value["maximum"] = json!(u32::MAX);
    } else if value["format"] == "int64" && value["minimum"] == 0 {
        value["format"] = json!("uint64");
        value["maximum"] = json!(u64::MAX);
    }
    members(value).for_each(widen_unsigned_numbers);
}

#[test]
fn the_document_says_what_the_routes_accept() {
    let document = document();
    let parameter = |route: &str, method: &str, name: &str| {
        let list =
            document["paths"][format!("/api/agents/{route}")][method]["parameters"].as_array();
        list.unwrap().iter().find(|parameter| parameter["name"] == name).unwrap().clone()
    };
    assert_eq!(parameter("sessions", "get", "offset")["schema"]["maximum"], u32::MAX);
    assert_eq!(parameter("sessions", "get", "query")["required"], false);
    assert_eq!(parameter("sessions/semantic", "get", "query")["required"], true);
    assert_eq!(parameter("sessions", "delete", "project")["schema"]["minLength"], 1);
    assert_eq!(parameter("index", "post", "rebuild")["allowEmptyValue"], true);
    for (schema, field) in UPLOADED_TIMES {
        let field = &document["components"]["schemas"][schema]["properties"][field];
        assert_eq!(field["oneOf"][2]["type"], "number", "{field}");
    }
    let usage = &document["components"]["schemas"]["Usage"]["properties"];
    assert_eq!(usage["reasoning"]["maximum"], u64::MAX);
    let pinned = &document["components"]["schemas"]["Upload"]["properties"]["project_pinned"];
    assert_eq!(pinned["type"], json!(["boolean", "null"]));
    for (schema, field) in [("Upload", "provider"), ("SessionPatch", "project")] {
        let field = &document["components"]["schemas"][schema]["properties"][field];
        assert!(field["minLength"] == 1 && field.get("type").is_some(), "{field}");
    }
}
