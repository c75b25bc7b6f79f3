//! Secrets in the columns of a table: CSV, TSV, Markdown, a database's output, an SQL `INSERT`.

use super::line;
use super::name::{Holds, Name};
use super::span::{self, Span};
use super::value::{self, Form};

const DELIMITERS: [char; 5] = ['|', '│', ',', '\t', ';'];
/// Stands for columns that are lined up with two spaces or more.
const PADDING: char = ' ';
const LONGEST_HEADER: usize = 512;
const LONGEST_HEADING: usize = 40;

#[derive(Default)]
pub struct Reader {
    /// The end of the last table.
    table_end: usize,
    /// The end of the last line that was read as a row of names and values.
    row_end: usize,
}

impl Reader {
    pub fn find(&mut self, text: &str, name_end: usize, spans: &mut Vec<Span>) {
        if name_end <= self.row_end || !ends_cell(&text[name_end..]) {
            return;
        }
        let start = span::offset(text, line::last(&text[..name_end], LONGEST_HEADER));
        let (row, rest) = line::split(&text[start..]);
        self.row_end = start + row.len();
        find_in_insert(text, &text[start..], spans);
        let content = line::content(row);
        let padding = content.contains("  ").then_some(PADDING);
        let Some(delimiter) = DELIMITERS.into_iter().find(|&it| content.contains(it)).or(padding)
        else {
            return;
        };
        let names: Vec<_> = cells(row, delimiter).map(heading).collect();
        // As in `| API key | value |`.
        let is_data = row.contains("| ")
            || delimiter == '│'
            || (delimiter != '|' && !content.contains([' ', '(']));
        if is_data {
            find_in_row(text, &names, cells(row, delimiter).skip(1), spans);
        }
        // A comma at the end of a line is that of a list in code.
        let is_header = cells(row, delimiter).all(is_heading)
            && !row.trim_end().ends_with([',', ';'])
            && names.iter().any(Option::is_some);
        if let Some(rest) = rest.filter(|_| is_header && start >= self.table_end) {
            let is_rule = |row: &&str| {
                !line::content(row).contains(char::is_alphanumeric) && row.contains(['-', '─'])
            };
            let rows = line::lines(rest).filter(|row| !is_rule(row));
            for row in rows.take_while(|row| cells(row, delimiter).count() == names.len()) {
                find_in_row(text, &names, cells(row, delimiter), spans);
                self.table_end = span::offset(text, row) + row.len();
            }
        }
    }
}

fn ends_cell(after: &str) -> bool {
    let next = line::skip_blanks(after.trim_start_matches(['"', '`', '*']));
    next.starts_with(DELIMITERS)
        || next.starts_with(')')
        || line::is_at_end(next)
        || after.starts_with("  ")
        || after.starts_with('\t')
}

/// `rest` is the text from the start of a line.
fn find_in_insert(text: &str, rest: &str, spans: &mut Vec<Span>) {
    let Some((columns, values)) = insert_statement(rest) else { return };
    let names: Vec<_> = cells(columns, ',').map(Name::read).collect();
    for tuple in values.split('(').skip(1) {
        let values = cells(tuple, ',').map(|it| unquoted(it.trim_end_matches([')', ';'])));
        find_in_row(text, &names, values, spans);
    }
}

fn find_in_row<'a>(
    text: &str,
    names: &[Option<Name>],
    cells: impl Iterator<Item = &'a str>,
    spans: &mut Vec<Span>,
) {
    spans.extend(names.iter().zip(cells).filter_map(|(name, cell)| {
        Some(value::secret((*name)?, cell, Form::Nearby)?.moved(span::offset(text, cell)))
    }));
}

/// The column names and the values of `INSERT INTO t (a, b) VALUES (…)`, which may go on in the
/// next lines.
fn insert_statement(text: &str) -> Option<(&str, &str)> {
    let line = line::split(text).0;
    let start = line.find("INSERT INTO").or_else(|| line.find("insert into"))?;
    let statement = &text[start..text.floor_char_boundary(start + 2 * LONGEST_HEADER)];
    let (columns, values) = statement.split_once('(')?.1.split_once(')')?;
    Some((columns, values.split_inclusive(");").next()?))
}

fn heading(cell: &str) -> Option<Name> {
    Name::read(cell).filter(|name| is_heading(cell) && name.holds != Holds::Cookie)
}

fn is_heading(cell: &str) -> bool {
    cell.len() <= LONGEST_HEADING
        && cell.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" _-#/".contains(&byte))
}

/// Without margin, padding and quotes. A delimiter inside double quotes parts nothing.
fn cells(row: &str, delimiter: char) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut previous) = (false, '\n');
    let parts = move |it: char| {
        is_quoted ^= it == '"';
        let is_wide = std::mem::replace(&mut previous, it) == it;
        it == delimiter && !is_quoted && (is_wide || it != PADDING)
    };
    // A line number before a tab is padded, and a cell is not.
    let is_first_cell =
        delimiter == '\t' && row.split('\t').next().is_some_and(|it| it.parse::<u64>().is_ok());
    let row = if is_first_cell { row } else { line::without_margin(row) };
    row.strip_prefix(['+', '-'])
        .unwrap_or(row)
        .split(parts)
        .map(unquoted)
        .filter(move |cell| delimiter != PADDING || !cell.is_empty())
}

fn unquoted(cell: &str) -> &str {
    let cell = cell.trim();
    ["**", "`", "\"", "'"].iter().fold(cell, |cell, mark| {
        cell.strip_prefix(mark).and_then(|it| it.strip_suffix(mark)).unwrap_or(cell)
    })
}
