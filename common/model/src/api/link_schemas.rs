//! The OpenAPI schemas of a link and of the bodies that make and change one, from the table of fields.

use std::borrow::Cow;

use serde_json::{Map, Value, json};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use super::link_bodies::Purpose;
use super::{ClickFields, LinkPatch, LinkView, NewLink, RuleFields};
use crate::fields::{FieldKind, FieldValue, LINK_FIELDS, LinkField};
use crate::rows::Field;
use crate::{LinkStatus, StatusCause};

type NamedSchemas = Vec<(String, RefOr<Schema>)>;

fn schema_of(field: &LinkField, may_be_null: bool) -> Value {
    let (json_type, mut schema) = match field.kind {
        FieldKind::Text | FieldKind::Url | FieldKind::Time => ("string", json!({})),
        FieldKind::Flag => ("boolean", json!({})),
        FieldKind::Number => {
            ("integer", json!({"format": "uint64", "minimum": u8::from(field.id == Field::MaxClicks)}))
        }
        FieldKind::Tags => ("array", json!({"items": {"type": "string"}})),
        FieldKind::Rules => ("array", json!({"items": reference_to::<RuleFields>()})),
    };
    schema["type"] = if may_be_null { json!([json_type, "null"]) } else { json!(json_type) };
    schema["description"] = json!(field.about);
    schema
}

fn reference_to<T: ToSchema>() -> Value {
    json!({"$ref": format!("#/components/schemas/{}", T::name())})
}

fn register<T: ToSchema>(schemas: &mut NamedSchemas) {
    schemas.push((T::name().into(), T::schema()));
    T::schemas(schemas);
}

fn parsed(schema: Value) -> RefOr<Schema> {
    serde_json::from_value(schema).expect("the schemas here are well formed")
}

/// Adds the link's fields, and the members that are none, to the outline of a request's body.
fn body_schema(purpose: Purpose, mut outline: Value, other_members: Value) -> RefOr<Schema> {
    let property = |field: &LinkField| (field.name.to_owned(), schema_of(field, purpose.allows_null(field)));
    let mut properties: Map<_, _> = purpose.fields().map(property).collect();
    properties.extend(other_members.as_object().cloned().unwrap_or_default());
    outline["type"] = json!("object");
    outline["properties"] = properties.into();
    outline["additionalProperties"] = json!(false);
    parsed(outline)
}

impl PartialSchema for NewLink {
    fn schema() -> RefOr<Schema> {
        let outline = json!({
            "description": "A link to make. Only `longUrl` is needed.",
            "required": ["longUrl"],
            "example": {"longUrl": "https://example.com/offer?c=17", "campaign": "spring", "ref": "c-17"},
        });
        let text = |about: &str| json!({"type": ["string", "null"], "description": format!("{about} Not for the rows of a bulk job.")});
        let other_members = json!({
            "password": text("Visitors must enter it."),
            "callbackUrl": text("Gets a signed webhook with the result."),
        });
        body_schema(Purpose::Create, outline, other_members)
    }
}

impl ToSchema for NewLink {
    fn schemas(schemas: &mut NamedSchemas) {
        register::<RuleFields>(schemas);
    }
}

impl PartialSchema for LinkPatch {
    fn schema() -> RefOr<Schema> {
        let outline = json!({
            "description": "The fields to change. `null` clears one. A link's key, domain and campaign are fixed.",
            "example": {"longUrl": "https://example.com/corrected", "expiresAt": null},
        });
        let other_members = json!({
            "password": {"type": ["string", "null"], "description": "Visitors must enter it."},
            "paused": {"type": "boolean", "description": "A paused link answers 410."},
        });
        body_schema(Purpose::Change, outline, other_members)
    }
}

impl ToSchema for LinkPatch {
    fn schemas(schemas: &mut NamedSchemas) {
        register::<RuleFields>(schemas);
    }
}

impl PartialSchema for LinkView {
    fn schema() -> RefOr<Schema> {
        // It has only what every link has, so whatever it lacks can be null.
        let plainest = Self::example();
        let mut properties = Map::new();
        for field in LINK_FIELDS.iter().filter(|field| field.is_shown()) {
            let example = field.in_view(&plainest);
            let mut schema = schema_of(field, example == FieldValue::Null);
            match field.kind {
                _ if field.id == Field::Status => schema = reference_to::<LinkStatus>(),
                FieldKind::Time => schema["format"] = json!("date-time"),
                _ => {}
            }
            if example != FieldValue::Null && field.id != Field::Status {
                schema["example"] = json!(example);
            }
            properties.insert(field.name.to_owned(), schema);
        }
        properties.insert(
            "statusCause".into(),
            json!({"oneOf": [{"type": "null"}, reference_to::<StatusCause>()]}),
        );
        let required: Vec<_> = properties.keys().cloned().collect();
        parsed(json!({
            "allOf": [{"type": "object", "required": required, "properties": properties}, reference_to::<ClickFields>()],
            "description": "A link.",
        }))
    }
}

impl ToSchema for LinkView {
    fn name() -> Cow<'static, str> {
        "Link".into()
    }

    fn schemas(schemas: &mut NamedSchemas) {
        register::<RuleFields>(schemas);
        register::<LinkStatus>(schemas);
        register::<StatusCause>(schemas);
        register::<ClickFields>(schemas);
    }
}
