//! Writing a job's results. Text is made for several chunks at once, each on a thread.

use std::io::Write;
use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;

use futures_util::{Stream, TryStreamExt};
use linkmill_files::{ResultRow, ResultWriter, ResultsShape};
use linkmill_model::api::OutputFormat;
use linkmill_model::job::Outcome;
use linkmill_model::rows::{Layout, Row, Rows};
use linkmill_model::tally::Totals;
use linkmill_model::{Code, Problem, Site};
use linkmill_store::Result;

use crate::threads::Threads;

/// What all parts of one download have in common.
pub struct ResultsFile {
    pub layout: Layout,
    pub site: Site,
    pub shape: ResultsShape,
}

/// One chunk, and which of its rows are to be written.
pub struct ResultsPart {
    pub first_row: u32,
    /// Empty if none of them is wanted, or they cannot be read.
    pub rows: Rows,
    pub outcomes: Vec<Outcome>,
    pub totals: Vec<Totals>,
    /// For each row that is to be written, where its links are in `totals`.
    pub chosen: Vec<Option<Range<usize>>>,
}

impl ResultsPart {
    fn write_to(&self, writer: &mut ResultWriter<impl Write + Send>) -> Result<(), Problem> {
        let rows = (self.first_row..).zip(self.rows.iter().chain(std::iter::repeat(Row::default())));
        for (((number, row), outcome), links) in rows.zip(&self.outcomes).zip(&self.chosen) {
            let Some(links) = links.clone() else { continue };
            let clicks = self.totals.get(links).unwrap_or_default();
            writer.write(ResultRow { number, row, outcome, clicks })?;
        }
        Ok(())
    }
}

impl ResultsFile {
    pub async fn write(
        self,
        mut out: impl Write + Send,
        parts: impl Stream<Item = Result<ResultsPart>>,
        threads: &(dyn Threads + 'static),
    ) -> Result<()> {
        if self.shape.format == OutputFormat::Xlsx {
            let (mut writer, mut parts) = (self.writer(out)?, pin!(parts));
            while let Some(part) = parts.try_next().await? {
                part.write_to(&mut writer)?;
            }
            return Ok(writer.finish()?);
        }
        // It waits for the first rows, since an error can be answered only until the first byte is out.
        let mut header = Vec::new();
        self.writer(&mut header)?.finish()?;
        let (file, broke_off) = (Arc::new(self), || Code::Internal.because("the download broke off"));
        let start = |part| {
            let file = Arc::clone(&file);
            let text = threads.run(move || file.text_of(&part));
            async move { Ok(text.await.ok_or_else(broke_off)??) }
        };
        let mut texts = pin!(parts.map_ok(start).try_buffered(threads.useful_for_a_transfer()));
        let mut send = |bytes: &[u8]| out.write_all(bytes).map_err(|_| broke_off());
        while let Some(text) = texts.try_next().await? {
            send(&std::mem::take(&mut header)).and_then(|()| send(&text))?;
        }
        Ok(send(&header)?)
    }

    fn writer<W: Write + Send>(&self, out: W) -> Result<ResultWriter<'_, W>, Problem> {
        ResultWriter::new(out, &self.layout, &self.site, self.shape)
    }

    fn text_of(&self, part: &ResultsPart) -> Result<Vec<u8>, Problem> {
        let (mut text, shape) = (Vec::new(), ResultsShape { is_continued: true, ..self.shape });
        let mut writer = ResultWriter::new(&mut text, &self.layout, &self.site, shape)?;
        part.write_to(&mut writer)?;
        writer.finish().map(|()| text)
    }
}
