//! Lists, numbers and truth values as the text of a cell.

use std::borrow::Cow;

use linkmill_model::fields::FieldValue;

/// The cell that takes a link's value away. An empty one leaves it as it is.
pub const NONE: &str = "(none)";

/// The number format of the times in our sheets. The reader knows them by it, and takes them for UTC.
pub const SHEET_TIME_FORMAT: &str = r#"yyyy-mm-dd hh:mm:ss "UTC""#;

pub fn cell_text(value: FieldValue<'_>) -> Cow<'_, str> {
    match value {
        FieldValue::Null => "".into(),
        FieldValue::Text(text) => text,
        FieldValue::Time(time) => time.to_string().into(),
        FieldValue::Number(number) => number.to_string().into(),
        FieldValue::Flag(is_set) => if is_set { "true" } else { "false" }.into(),
        FieldValue::Tags(tags) => join_tags(&tags).into(),
        FieldValue::Rules(rules) if rules.is_empty() => "".into(),
        FieldValue::Rules(rules) => serde_json::json!(rules).to_string().into(),
    }
}

/// Commas, unless a tag would then be misread: then a JSON array.
pub fn join_tags(tags: &[String]) -> String {
    if tags.iter().any(|tag| tag.contains([',', '|', '['])) {
        return serde_json::Value::from(tags).to_string();
    }
    tags.join(", ")
}

pub fn split_tags(cell: &str) -> Vec<String> {
    if cell.starts_with('[')
        && let Ok(tags) = serde_json::from_str(cell)
    {
        return tags;
    }
    cell.split(if cell.contains('|') { '|' } else { ',' }).map(str::to_owned).collect()
}

pub fn truth(cell: &str) -> Option<bool> {
    let is_one_of = |words: [&str; 5]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
    let (yes, no) = (["true", "yes", "1", "y", "t"], ["false", "no", "0", "n", "f"]);
    is_one_of(yes).then_some(true).or_else(|| is_one_of(no).then_some(false))
}

/// A whole number that went through floating point, such as `12.0` or `1.2E+04`.
pub fn whole_float(text: &str) -> Option<u64> {
    let is_exact = |number: &f64| number.fract() == 0.0 && (0.0..1e15).contains(number);
    text.parse().ok().filter(is_exact).map(|number| number as u64)
}

/// A whole number, perhaps as a spreadsheet shows it: `1,234` or `12.0`.
pub fn count(cell: &str) -> Option<u64> {
    if let Ok(number) = cell.parse() {
        return Some(number);
    }
    if cell.contains(['e', 'E']) {
        return whole_float(cell);
    }
    let whole = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| cell.strip_suffix(zeros)).unwrap_or(cell);
    let groups: Vec<_> = whole.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
    let is_grouped = match groups.as_slice() {
        [_] => true,
        // `1.000` could be one, or a thousand.
        [_, "000"] if whole.contains('.') => false,
        [first, rest @ ..] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && rest.iter().all(|group| group.len() == 3)
        }
        [] => false,
    };
    groups.concat().parse().ok().filter(|_| is_grouped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_may_be_grouped_but_never_fractions() {
        for cell in ["1234", "1,234", "1.234", "1 234", "1'234", "1234.0", "1,234.00", "1.234E+03"] {
            assert_eq!(count(cell), Some(1234), "{cell}");
        }
        for cell in ["", "-1", "1.5", "1,23", "1.000", "0.123", "many"] {
            assert_eq!(count(cell), None, "{cell}");
        }
    }
}
