//! Texts with a row's cells in them: the options `to` and `message`.

use linkmill_model::api::JobOptions;
use linkmill_model::query::COMPONENT;
use linkmill_model::rows::{Layout, Row, Template, TemplatePart};
use linkmill_model::sms::MessageDraft;
use linkmill_model::{
    Code, LinkLabel, LongUrl, Problem, host_of, is_for_message, limits, quote, trim_invisible,
};
use percent_encoding::{AsciiSet, utf8_percent_encode};

use crate::names::normal;

/// An e-mail address needs its `@`, and a phone number its `+`.
const RECIPIENT: &AsciiSet = &COMPONENT.remove(b'@').remove(b'+');

/// A part of a template whose placeholders have not found their columns yet.
#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(String),
    Name(&'a str),
}

/// One value of the option `to`.
pub struct ToOption<'a> {
    pub label: Option<LinkLabel>,
    pub template: &'a str,
}

fn invalid(option: &str, why: impl AsRef<str>) -> Problem {
    Code::TemplateInvalid.because(format!("{option}: {}", why.as_ref())).with_field(option)
}

pub fn pieces<'a>(option: &str, mut rest: &'a str) -> Result<Vec<Piece<'a>>, Problem> {
    let (mut pieces, mut text) = (Vec::new(), String::new());
    while let Some(brace) = rest.find(['{', '}']) {
        let (before, from_brace) = rest.split_at(brace);
        text.push_str(before);
        if from_brace.starts_with("{{") || from_brace.starts_with('}') {
            let is_doubled = from_brace.starts_with("{{") || from_brace.starts_with("}}");
            text.push_str(&from_brace[..1]);
            rest = &from_brace[1 + usize::from(is_doubled)..];
            continue;
        }
        let placeholder = from_brace[1..].split_once('}').filter(|(name, _)| !name.contains('{'));
        let Some((name, after)) = placeholder else {
            return Err(invalid(
                option,
                format!("the brace in {} is not closed; write {{{{ for a brace", quote(from_brace)),
            ));
        };
        pieces.extend([Piece::Text(std::mem::take(&mut text)), Piece::Name(name.trim())]);
        rest = after;
    }
    pieces.push(Piece::Text(text + rest));
    Ok(pieces)
}

/// The placeholders that stand for cells, and not for short URLs. None if the template is broken.
pub fn cell_names(template: &str) -> Vec<String> {
    let names = pieces("", template).unwrap_or_default().into_iter().filter_map(|piece| match piece {
        Piece::Name(name) if !normal(name).ends_with("shorturl") => Some(name.to_owned()),
        _ => None,
    });
    names.collect()
}

impl<'a> ToOption<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Problem> {
        let (label, template) = JobOptions::split_label(text);
        let label =
            label.map(LinkLabel::parse).transpose().map_err(|problem| invalid("to", problem.message))?;
        Ok(Self { label, template: trim_invisible(template) })
    }

    /// Refuses a template whose host is not written out in full before its first placeholder.
    pub fn pieces(&self) -> Result<Vec<Piece<'a>>, Problem> {
        let pieces = pieces("to", self.template)?;
        let [Piece::Text(start), rest @ ..] = pieces.as_slice() else { return Ok(pieces) };
        if rest.is_empty() {
            LongUrl::parse(start)
                .map_err(|problem| problem.code.because(format!("to: {problem}")).with_field("to"))?;
            return Ok(pieces);
        }
        let host_with = |cell: &str| {
            let url = LongUrl::parse(&format!("{start}{cell}")).ok()?;
            Some(if url.is_web() { format!("{:?}", host_of(url.as_str())) } else { url.scheme().to_owned() })
        };
        if host_with("a").is_none() || host_with("a") != host_with("1") {
            let why = "it must begin with a whole http or https host, as https://example.com/{page} does, since no \
                cell may choose the host; for a column of whole URLs, give urlColumn";
            return Err(invalid("to", why));
        }
        Ok(pieces)
    }
}

fn filled_cell<'a>(layout: &Layout, row: Row<'a>, column: u32, option: &str) -> Result<&'a str, Problem> {
    let cell = trim_invisible(row.cell(column as usize));
    if cell.is_empty() {
        let message = format!("{option} needs the cell of {}, which is empty", quote(layout.name_of(column)));
        return Err(Code::CellEmpty.because(message).with_field(option));
    }
    Ok(cell)
}

/// All but a cell's letters, digits and `-._~` is escaped, so it stays one segment or one value wherever it stands.
pub fn destination(template: &Template, layout: &Layout, row: Row) -> Result<String, Problem> {
    let mut url = String::with_capacity(128);
    for part in &template.0 {
        match *part {
            TemplatePart::Text(ref text) => url.push_str(text),
            TemplatePart::Cell(column) => {
                let cell = filled_cell(layout, row, column, "to")?;
                // Browsers take these for steps through the path even when they are escaped.
                if matches!(cell, "." | "..") && !url.contains(['?', '#']) {
                    let message = format!(
                        "the cell {cell:?} of {} cannot be part of a path",
                        quote(layout.name_of(column))
                    );
                    return Err(Code::UrlInvalid.because(message).with_field("to"));
                }
                let is_recipient = is_for_message(&url) && !url.contains('?');
                url.extend(utf8_percent_encode(cell, if is_recipient { RECIPIENT } else { COMPONENT }));
            }
            TemplatePart::ShortUrl(_) => {}
        }
        if url.len() > limits::URL_BYTES {
            let message = format!("with the row's cells, the URL has more than {} bytes", limits::URL_BYTES);
            return Err(Code::UrlTooLong.because(message).with_field("to"));
        }
    }
    Ok(url)
}

pub fn message(template: &Template, layout: &Layout, row: Row) -> Result<MessageDraft, Problem> {
    let mut message = MessageDraft { text: String::with_capacity(128), gaps: Vec::new() };
    for part in &template.0 {
        match *part {
            TemplatePart::Text(ref text) => message.text.push_str(text),
            TemplatePart::Cell(column) => message.text.push_str(filled_cell(layout, row, column, "message")?),
            TemplatePart::ShortUrl(link) => message.gaps.push((message.text.len(), link as usize)),
        }
        if message.text.len() > limits::MESSAGE_BYTES {
            let why =
                format!("with the row's cells, the message has more than {} bytes", limits::MESSAGE_BYTES);
            return Err(Code::MessageTooLong.because(why).with_field("message"));
        }
    }
    Ok(message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doubled_brace_is_text_and_a_single_one_must_be_closed() {
        let text = |text: &str| Piece::Text(text.to_owned());
        assert_eq!(
            pieces("to", "{{a}} {{{ b }}} }").unwrap(),
            [text("{a} {"), Piece::Name("b"), text("} }")]
        );
        for broken in ["a {b", "{a {b}"] {
            assert_eq!(pieces("to", broken).unwrap_err().code, Code::TemplateInvalid);
        }
    }

    #[test]
    fn no_placeholder_may_stand_in_the_scheme_the_host_or_the_port() {
        let is_taken = |template| ToOption::parse(template).and_then(|to| to.pieces()).is_ok();
        for template in ["https://example.com/{a}", "example.com?a={a}", "hero=http://example.com:81#{a}"] {
            assert!(is_taken(template), "{template}");
        }
        for template in [
            "{a}",
            "{a}://example.com/",
            "https://{a}.example.com/",
            "https:///{a}",
            "https://example.com{a}",
            "https://example.com.{a}/",
            "https://example.com:{a}/",
            "https://example.com:8{a}/",
            "https://example.com@{a}/",
            "Hero=https://example.com/",
        ] {
            assert!(!is_taken(template), "{template}");
        }
    }
}
