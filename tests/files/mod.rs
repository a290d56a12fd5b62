//! Files as people have them, and moving in, out and between stores.

mod importing;
mod messages;
mod moving;
mod reading;
mod resending;

/// The path of one of the reader's own examples.
fn case(name: &str) -> String {
    format!("{}/common/files/tests/files/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A CSV file's rows, its header first.
pub fn table(file: &[u8]) -> Vec<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(file);
    reader.deserialize().map(Result::unwrap).collect()
}

#[track_caller]
pub fn column<'a>(table: &'a [Vec<String>], name: &str) -> Vec<&'a str> {
    let index =
        table[0].iter().position(|found| found == name).unwrap_or_else(|| panic!("{name} in {:?}", table[0]));
    table[1..].iter().map(|row| row[index].as_str()).collect()
}

/// Options as a query string.
pub fn query(options: &[(&str, &str)]) -> String {
    serde_html_form::to_string(options).unwrap()
}
