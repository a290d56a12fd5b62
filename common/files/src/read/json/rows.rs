//! Deciding by a file's first object how all of them are read.

use linkmill_model::job::Mode;
use linkmill_model::rows::{FileKind, RowFacts};
use linkmill_model::{Code, Problem};

use super::members::Members;
use super::object::{kind_of, push_object};
use super::table::JsonTable;
use crate::Input;
use crate::names::normal;
use crate::read::columns::{self, Columns};
use crate::read::sink::Sink;

pub struct JsonRows<'a> {
    input: &'a Input<'a>,
    form: Option<Form<'a>>,
}

enum Form<'a> {
    Links,
    Table(Box<JsonTable<'a>>),
}

impl<'a> JsonRows<'a> {
    pub fn new(input: &'a Input<'a>) -> Self {
        Self { input, form: None }
    }

    pub fn push(
        &mut self,
        row: Result<Members, Problem>,
        number: u32,
        sink: &mut Sink,
    ) -> Result<(), Problem> {
        if let (None, Ok(first)) = (&self.form, &row) {
            self.form = Some(self.form_of(first, sink)?);
        }
        match (&mut self.form, row) {
            (Some(Form::Table(table)), row) => table.push(row, number, sink),
            (_, Ok(members)) => push_object(&members, number, self.input, sink),
            (_, Err(problem)) => sink.push(
                std::iter::empty(),
                RowFacts { number: Some(number), problem: Some(problem), earlier: None },
            ),
        }
    }

    pub fn finish(self, sink: &mut Sink) -> Result<(), Problem> {
        if let Some(Form::Table(mut table)) = self.form { table.end_sample(sink) } else { Ok(()) }
    }

    fn form_of(&self, first: &Members, sink: &mut Sink) -> Result<Form<'a>, Problem> {
        let input = self.input;
        let reads_cells = input.lists_links() || !input.columns_in_templates().is_empty();
        let is_foreign_export = input.mode() == Mode::Import && !first.has("longUrl");
        if kind_of(first, input.mode()) == FileKind::OurResults {
            if reads_cells {
                let message = "results in JSON Lines do not hold the cells that the options read: send the CSV or xlsx results";
                return Err(Code::InvalidField.because(message));
            }
        } else if reads_cells || is_foreign_export || !input.named_columns().is_empty() {
            return Ok(Form::Table(Box::new(JsonTable::new(input, first.has("longUrl")))));
        } else if input.mode() == Mode::Create {
            columns::refuse_export(
                input,
                columns::exporter(|wanted| first.0.iter().any(|(name, _)| normal(name) == wanted)),
            )?;
        }
        columns::bind_message(sink.layout(), &Columns::default(), input)?;
        Ok(Form::Links)
    }
}
