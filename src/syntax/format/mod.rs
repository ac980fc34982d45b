//! The formatter. It settles spaces, indentation, empty lines and the ends of brackets. Where a
//! long line breaks is the author's choice, since only they know what belongs together.

mod brackets;
mod indentation;
mod lines;
mod pieces;
mod spacing;

use super::layout::lay_out;
use super::{Diagnostic, Source, Token, error, parse, tokenize};

/// The text in the one style, with the line ends of its first line. The errors are its syntax errors.
pub fn format(source: &Source) -> Result<String, Vec<Diagnostic>> {
    let tree = parse(source)?;
    let layout = lay_out(source, tokenize(source)).map_err(|mistake| vec![mistake])?;
    let (pieces, last_comments) = pieces::read(source, &layout.tokens);
    let lines = indentation::lines(&brackets::tidied(pieces), &last_comments);
    let has_returns = source.text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let formatted = Source::detached(&lines::join(lines, if has_returns { "\r\n" } else { "\n" }));
    if parse(&formatted).is_ok_and(|after| after == tree)
        && comments(&formatted).eq(comments(source))
    {
        Ok(formatted.text)
    } else {
        let error = error!("formatting would change what `{}` says", source.name);
        Err(vec![error.hint("this is a bug in mls: please report it, with the script")])
    }
}

fn comments(source: &Source) -> impl Iterator<Item = &str> {
    let comments = tokenize(source).into_iter().filter(|&(token, _)| token == Token::Comment);
    comments.map(|(_, span)| source.slice(span).trim_end())
}
