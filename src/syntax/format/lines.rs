//! Finished lines of code, and lining up the comments at their ends.

use unicode_width::UnicodeWidthStr;

use super::pieces::{Comment, Piece, Place};

const COMMENT_GAP: usize = 2;
/// The comment of a wider line does not push its neighbours' comments out.
const WIDEST_ALIGNED: usize = 80;

pub struct Line<'s> {
    starts_paragraph: bool,
    code: String,
    width: usize,
    /// The comment after the code, and the column that it goes to.
    comment: Option<(Comment<'s>, usize)>,
}

impl<'s> Line<'s> {
    pub fn new(indent: usize, place: Place) -> Line<'s> {
        let code = " ".repeat(indent);
        Line { starts_paragraph: place.breaks > 1, code, width: indent, comment: None }
    }

    /// Gives the column at which the piece starts.
    pub fn push(&mut self, spaces: usize, piece: &Piece<'s>) -> usize {
        let column = self.width + spaces;
        self.code.extend([&*" ".repeat(spaces), piece.text]);
        self.width = column + piece.text.width();
        self.comment = piece.comment_after.map(|comment| (comment, self.width + COMMENT_GAP));
        column
    }

    /// Adds a comment that has a line to itself. Right under one that follows code, it continues that.
    pub fn add_comment(lines: &mut Vec<Line<'s>>, comment: Comment<'s>, indent: usize) {
        let above = lines.last().and_then(|line| line.comment).filter(|(above, _)| {
            comment.place.breaks == 1 && above.place.column == comment.place.column
        });
        lines.push(match above {
            Some((_, column)) => {
                Line { comment: Some((comment, column)), ..Line::new(0, comment.place) }
            }
            None => Line { code: " ".repeat(indent) + comment.text, ..Line::new(0, comment.place) },
        });
    }
}

pub fn join(mut lines: Vec<Line>, line_end: &str) -> String {
    let mut paragraphs = Vec::new();
    for paragraph in lines.chunk_by_mut(|_, next| !next.starts_paragraph) {
        align_comments(paragraph);
        let mut text = String::new();
        for Line { code, width, comment, .. } in paragraph {
            text.push_str(code);
            if let Some((comment, column)) = comment {
                text.extend([&*" ".repeat(*column - *width), comment.text]);
            }
            text.push_str(line_end);
        }
        paragraphs.push(text);
    }
    paragraphs.join(line_end)
}

/// Comments that the author put in one column stay there, if there is room. Otherwise those of
/// neighbouring lines go to the first column that is free in all of them.
fn align_comments(paragraph: &mut [Line]) {
    let comments: Vec<_> = paragraph.iter().filter_map(|line| line.comment).collect();
    if let [(first, _), _, ..] = comments[..]
        && comments.iter().all(|(comment, least)| {
            comment.place.column == first.place.column && comment.place.column >= *least
        })
    {
        return move_comments(paragraph, first.place.column);
    }
    let column = |line: &Line| line.comment.map(|(_, column)| column);
    let takes_part = |line: &Line| column(line).is_some_and(|column| column <= WIDEST_ALIGNED);
    for run in paragraph.chunk_by_mut(|a, b| takes_part(a) && takes_part(b)) {
        let widest = run.iter().filter_map(column).max();
        move_comments(run, widest.unwrap_or(0));
    }
}

fn move_comments(lines: &mut [Line], column: usize) {
    lines
        .iter_mut()
        .filter_map(|line| line.comment.as_mut())
        .for_each(|comment| comment.1 = column);
}
