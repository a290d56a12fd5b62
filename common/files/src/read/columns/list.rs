//! A table's columns, and finding one of them.

use linkmill_model::job::Mode;
use linkmill_model::rows::Field;
use linkmill_model::{Code, Problem, quote};

use crate::names::{column_name, column_option, json_name, normal};
use crate::read::raw_row::is_url;

pub struct Column<'a> {
    /// Empty if the table has no header.
    pub name: &'a str,
    pub normal: String,
    /// Its cells in the sample, trimmed.
    pub cells: Vec<&'a str>,
    /// How many of those have a hyperlink to the web.
    pub hyperlinks: usize,
    /// Options can give it several, such as both the ref and the key.
    pub fields: Vec<Field>,
    /// Whether `ignoreColumn` names it.
    pub is_ignored: bool,
}

#[derive(Default)]
pub struct Columns<'a>(pub Vec<Column<'a>>);

impl<'a> Column<'a> {
    pub fn new(name: &'a str, cells: Vec<&'a str>, hyperlinks: usize) -> Self {
        Self { name, normal: normal(name), cells, hyperlinks, fields: Vec::new(), is_ignored: false }
    }

    pub fn holds_passwords(&self, mode: Mode) -> bool {
        !self.is_ignored
            && (self.normal == "password" || (mode == Mode::Import && self.normal.contains("password")))
    }

    pub fn filled(&self) -> impl Iterator<Item = &'a str> {
        self.cells.iter().copied().filter(|cell| !cell.is_empty())
    }

    pub fn holds_urls(&self) -> bool {
        self.is_most(self.filled().filter(|cell| is_url(cell)).count())
    }

    pub fn holds_hyperlinks(&self) -> bool {
        self.is_most(self.hyperlinks)
    }

    fn is_most(&self, cells: usize) -> bool {
        cells > 0 && 2 * cells >= self.filled().count()
    }
}

impl Columns<'_> {
    /// The column that an option means by a name or a number.
    pub fn find(&self, option: &str, wanted: &str) -> Result<usize, Problem> {
        let loose = normal(wanted);
        let mut found = self.matching(|column| !wanted.is_empty() && column.name.trim() == wanted);
        if found.is_empty() {
            found = self.matching(|column| !loose.is_empty() && column.normal == loose);
        }
        if found.is_empty() {
            let number = wanted.parse::<usize>().ok().filter(|number| (1..=self.0.len()).contains(number));
            found.extend(number.map(|number| number - 1));
        }
        let wanted = quote(wanted);
        let problem = match found[..] {
            [only] => return Ok(only),
            [] => Code::ColumnMissing.because(format!(
                "{option} names {wanted}, which is neither a column's name nor its number; the file has {}",
                self.list_all()
            )),
            _ => Code::ColumnAmbiguous.because(format!(
                "{option} names {wanted}, and {} could each be meant: give the right one's number",
                self.list(&found)
            )),
        };
        Err(problem.with_field(option))
    }

    /// Gives the meaning to the first free column of the first of these names, unless a column has it.
    pub fn assign_first(&mut self, field: Field, names: &[&str]) {
        let first = names.iter().find_map(|name| self.free(|column| column.normal == *name).first().copied());
        if let Some(index) = first.filter(|_| !self.has(field)) {
            self.0[index].fields.push(field);
        }
    }

    pub fn assign_to_only(&mut self, field: Field, candidates: &[usize]) -> Result<(), Problem> {
        match *candidates {
            [] => {}
            [only] => self.0[only].fields.push(field),
            _ => {
                let remedy = column_option(field)
                    .map_or("give ignoreColumn for all but one".to_owned(), |option| {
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

    pub fn with(&self, field: Field) -> Option<&Column<'_>> {
        self.0.iter().find(|column| column.fields.contains(&field))
    }

    pub fn has(&self, field: Field) -> bool {
        self.with(field).is_some()
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.0.iter().any(|column| column.normal == name)
    }

    pub fn has_names(&self, names: &[&str]) -> bool {
        names.iter().all(|name| self.has_name(name))
    }

    pub fn matching(&self, test: impl Fn(&Column) -> bool) -> Vec<usize> {
        (0..self.0.len()).filter(|&index| test(&self.0[index])).collect()
    }

    /// Those that can still be given a meaning.
    pub fn free(&self, test: impl Fn(&Column) -> bool) -> Vec<usize> {
        self.matching(|column| column.fields.is_empty() && !column.is_ignored && test(column))
    }

    pub fn list_all(&self) -> String {
        self.list(&self.matching(|_| true))
    }

    pub fn list(&self, indexes: &[usize]) -> String {
        const SHOWN: usize = 30;
        let describe = |&index: &usize| match self.0[index].name.trim() {
            "" => format!("column {}", index + 1),
            name => format!("{} (column {})", quote(name), index + 1),
        };
        let shown: Vec<_> = indexes.iter().take(SHOWN).map(describe).collect();
        shown.join(", ") + if indexes.len() > SHOWN { " and more" } else { "" }
    }
}
