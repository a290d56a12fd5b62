//! Giving a table's columns their meanings.

use linkmill_model::job::Mode;
use linkmill_model::rows::Field;
use linkmill_model::{Code, Problem, quote};

use super::raw_row::is_url;
use crate::Input;
use crate::names::{
    IMPORT_COLUMNS, URL_COLUMNS, column_name, column_option, json_name, link_field, normal, restriction,
};

pub struct Column<'a> {
    /// Empty if the table has no header.
    pub name: &'a str,
    normal: String,
    /// Its cells in the sample, trimmed.
    pub cells: Vec<&'a str>,
    /// Options can give it several, such as both the ref and the key.
    pub fields: Vec<Field>,
}

impl<'a> Column<'a> {
    pub fn new(name: &'a str, cells: Vec<&'a str>) -> Self {
        Self { name, normal: normal(name), cells, fields: Vec::new() }
    }

    pub fn holds_passwords(&self, mode: Mode) -> bool {
        self.normal == "password" || (mode == Mode::Import && self.normal.contains("password"))
    }

    fn holds_urls(&self) -> bool {
        let filled = self.cells.iter().filter(|cell| !cell.is_empty());
        let urls = filled.clone().filter(|cell| is_url(cell)).count();
        urls > 0 && 2 * urls >= filled.count()
    }
}

pub struct Columns<'a>(pub Vec<Column<'a>>);

impl Columns<'_> {
    /// `by_key` says whether an update may match rows by their keys. What was assigned stays after an error.
    pub fn assign(&mut self, input: &Input, by_key: bool) -> Result<(), Problem> {
        for (field, wanted) in input.chosen_columns() {
            self.choose(field, wanted)?;
        }
        match input.mode() {
            Mode::Create => self.assign_create(),
            Mode::Update => self.assign_update(by_key, input.options.expires_at.is_some()),
            Mode::Import => self.assign_import(),
        }
    }

    fn assign_create(&mut self) -> Result<(), Problem> {
        self.refuse_single_link_fields()?;
        self.assign_by_name(|field| field != Field::LongUrl)?;
        self.find_urls()?;
        self.require_urls()
    }

    fn assign_update(&mut self, by_key: bool, has_default_expiry: bool) -> Result<(), Problem> {
        self.refuse_single_link_fields()?;
        if !self.has(Field::Key) {
            self.assign_first(Field::ShortUrl, &["shorturl", "shortlink"]);
        }
        self.assign_by_name(|field| match field {
            Field::Key => by_key,
            field => matches!(field, Field::Domain | Field::ExpiresAt | Field::Ref),
        })?;
        let has_short_urls = |column: &Column| {
            column.fields.contains(&Field::ShortUrl) && column.cells.iter().any(|cell| !cell.is_empty())
        };
        // A column named `key` may be the caller's own. It counts as the link's only if nothing else names
        // links.
        if !self.has(Field::Key) && !self.0.iter().any(has_short_urls) {
            self.assign_first(Field::Key, &["key"]);
        }
        if self.0.iter().any(|column| column.fields.contains(&Field::Key) && column.normal == "key") {
            self.assign_first(Field::Domain, &["domain"]);
        }
        self.require(
            &[Field::Key, Field::ShortUrl],
            "says which link to update: add short_url, or give keyColumn",
        )?;
        self.find_urls()?;
        if has_default_expiry {
            return Ok(());
        }
        self.require(&[Field::LongUrl, Field::ExpiresAt], "holds a change: give urlColumn or expiresColumn")
    }

    fn assign_import(&mut self) -> Result<(), Problem> {
        for (field, names) in IMPORT_COLUMNS {
            self.assign_first(field, names);
        }
        if !self.has(Field::ShortUrl) {
            // YOURLS's export plugin calls the key `source`. In other files that column says where visitors
            // came from.
            self.assign_first(Field::Key, &["source"]);
        }
        for column in self.0.iter_mut().filter(|column| column.fields.is_empty()) {
            column.fields.extend(restriction(&column.normal));
        }
        self.assign_by_name(|field| field != Field::Unique)?;
        let keys = [Field::Key, Field::ShortUrl, Field::CustomUrl];
        self.require(&keys, "holds the links' keys or short URLs: give keyColumn")?;
        self.find_urls()?;
        self.require_urls()
    }

    fn refuse_single_link_fields(&self) -> Result<(), Problem> {
        let refusal = |column: &Column| match column.normal.as_str() {
            "password" => Some("a bulk job cannot set passwords, and its links would be open to all"),
            "callbackurl" => Some("rows have no callbacks of their own; the job has the option callbackUrl"),
            _ => None,
        };
        let Some((name, why)) = self.0.iter().find_map(|column| Some((column.name, refusal(column)?))) else {
            return Ok(());
        };
        Err(Code::InvalidField.because(format!("remove the column {}: {why}", quote(name))))
    }

    fn choose(&mut self, field: Field, wanted: &str) -> Result<(), Problem> {
        let option = column_option(field).unwrap_or_default();
        let loose = normal(wanted);
        let mut found = self.matching(|column| column.name.trim() == wanted);
        if found.is_empty() {
            found = self.matching(|column| !loose.is_empty() && column.normal == loose);
        }
        if found.is_empty() {
            let number = wanted.parse::<usize>().ok().filter(|number| (1..=self.0.len()).contains(number));
            found.extend(number.map(|number| number - 1));
        }
        match found[..] {
            [] => Err(Code::ColumnMissing
                .because(format!(
                    "{option} {} is neither a column's name nor its number; the file has {}",
                    quote(wanted),
                    self.list(&self.matching(|_| true))
                ))
                .with_field(option)),
            _ => self.assign_to_only(field, &found),
        }
    }

    fn assign_by_name(&mut self, applies: impl Fn(Field) -> bool) -> Result<(), Problem> {
        let named: Vec<_> = self.0.iter().filter_map(|column| link_field(&column.normal)).collect();
        for field in named {
            if applies(field) && !self.has(field) {
                self.assign_to_only(field, &self.free(|column| link_field(&column.normal) == Some(field)))?;
            }
        }
        Ok(())
    }

    fn assign_first(&mut self, field: Field, names: &[&str]) {
        let first = names.iter().find_map(|name| self.free(|column| column.normal == *name).first().copied());
        if let Some(index) = first.filter(|_| !self.has(field)) {
            self.0[index].fields.push(field);
        }
    }

    fn find_urls(&mut self) -> Result<(), Problem> {
        if self.has(Field::LongUrl) {
            return Ok(());
        }
        let exact = self.free(|column| column.normal == "longurl");
        let named = self.free(|column| URL_COLUMNS.contains(&column.normal.as_str()));
        let holding = self.free(|column| {
            let is_other = matches!(column.normal.as_str(), "domain" | "shorturl" | "fallbackurl");
            !is_other && column.holds_urls()
        });
        let both: Vec<_> = named.iter().copied().filter(|index| holding.contains(index)).collect();
        let found = match named[..] {
            _ if !exact.is_empty() => exact,
            _ if !both.is_empty() => both,
            _ if self.0.len() == 1 => self.free(|_| true),
            [only] if self.0[only].normal == "url" => named,
            // A `destination` may be a town, and a `target` an audience.
            _ => [named, holding].concat(),
        };
        self.assign_to_only(Field::LongUrl, &found)
    }

    fn assign_to_only(&mut self, field: Field, candidates: &[usize]) -> Result<(), Problem> {
        match *candidates {
            [] => {}
            [only] => self.0[only].fields.push(field),
            _ => {
                let remedy = column_option(field).map_or("rename all but one".to_owned(), |option| {
                    format!("give {option} with the name or the number of the right one")
                });
                let (columns, name) = (self.list(candidates), column_name(field));
                let problem =
                    Code::ColumnAmbiguous.because(format!("{columns} could each be the {name}: {remedy}"));
                return Err(problem.with_field(column_option(field).unwrap_or(json_name(field))));
            }
        }
        Ok(())
    }

    fn require_urls(&self) -> Result<(), Problem> {
        self.require(&[Field::LongUrl], "holds URLs: give urlColumn")
    }

    /// The problem names the option that picks the first of these fields.
    fn require(&self, any_of: &[Field], what: &str) -> Result<(), Problem> {
        if any_of.iter().any(|&field| self.has(field)) {
            return Ok(());
        }
        let all = self.list(&self.matching(|_| true));
        let problem = Code::ColumnMissing.because(format!("no column {what}; the file has {all}"));
        let option = any_of.iter().find_map(|&field| column_option(field));
        Err(Problem { field: option.map(str::to_owned), ..problem })
    }

    fn has(&self, field: Field) -> bool {
        self.0.iter().any(|column| column.fields.contains(&field))
    }

    fn matching(&self, test: impl Fn(&Column) -> bool) -> Vec<usize> {
        (0..self.0.len()).filter(|&index| test(&self.0[index])).collect()
    }

    fn free(&self, test: impl Fn(&Column) -> bool) -> Vec<usize> {
        self.matching(|column| column.fields.is_empty() && test(column))
    }

    fn list(&self, indexes: &[usize]) -> String {
        const SHOWN: usize = 12;
        let describe = |&index: &usize| match self.0[index].name.trim() {
            "" => format!("column {}", index + 1),
            name => format!("{} (column {})", quote(name), index + 1),
        };
        let shown: Vec<_> = indexes.iter().take(SHOWN).map(describe).collect();
        shown.join(", ") + if indexes.len() > SHOWN { " and more" } else { "" }
    }
}
