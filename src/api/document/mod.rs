//! The OpenAPI document: what the routes declare, and what holds for all of them.

mod bodies;
mod parameters;

use serde_json::{Value, json};
use utoipa::PartialSchema;

use crate::wire::Problem;

pub fn document() -> Value {
    let mut document = json!(super::routes().into_openapi());
    document["info"] = json!({ "title": "Longhouse", "version": env!("CARGO_PKG_VERSION") });
    document["security"] = json!([{ "token": [] }, {}]);
    let components = &mut document["components"];
    components["securitySchemes"] = json!({ "token": { "type": "http", "scheme": "bearer" } });
    let schemas = &mut components["schemas"];
    schemas["Problem"] = json!(Problem::schema());
    parameters::add_shared_forms(schemas);
    bodies::describe(schemas);
    for operation in members(&mut document["paths"]).flat_map(members) {
        operation["responses"]["default"] = json!({
            "description": "What is wrong and what to do",
            "content": { "application/json": { "schema": named("Problem") } },
        });
        // hyper refuses these before any route sees them, so they have no body.
        operation["responses"]["414"] = json!({ "description": "The URL is too long" });
        operation["responses"]["431"] =
            json!({ "description": "The URL and headers are too long" });
        parameters::describe(operation);
    }
    widen_unsigned_numbers(&mut document);
    document
}

fn named(schema: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{schema}") })
}

/// The values of an object, or the items of a list.
fn members(value: &mut Value) -> Box<dyn Iterator<Item = &mut Value> + '_> {
    match value {
        Value::Object(object) => Box::new(object.values_mut()),
        Value::Array(list) => Box::new(list.iter_mut()),
        _ => Box::new(std::iter::empty()),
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
fn unsigned_numbers_have_their_whole_range() {
    let schemas = &document()["components"]["schemas"];
    assert_eq!(schemas["SourceLines"]["properties"]["first_line"]["maximum"], u32::MAX);
    assert_eq!(schemas["Usage"]["properties"]["reasoning"]["maximum"], u64::MAX);
}
