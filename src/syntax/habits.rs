//! Habits from Python and R, and how mls spells them.

use super::foreign::{BUILT_IN, hint_for_name};
use super::{Source, Span, Token};

/// In a formula.
pub const DOTTED_COLUMN: &str =
    "a column needs no table before it, and a name with a dot goes in backticks: y ~ `F.Undergrad`";
const SEVERAL_NAMES: &str = "several names go in brackets: `for [a, b] in pairs { … }`";

/// For the token at `index`, which the grammar did not expect.
pub(super) fn hint_for_token(
    source: &Source,
    tokens: &[(Token, Span)],
    index: usize,
) -> Option<String> {
    let text = |at: usize| tokens.get(at).map_or("", |&(_, span)| source.slice(span));
    let kind = |at: usize| tokens.get(at).map(|&(token, _)| token);
    let before = index.wrapping_sub(1);
    let starts_line = |token: &(Token, Span)| matches!(token.0, Token::Newline | Token::Semicolon);
    let line = &tokens[tokens[..index].iter().rposition(starts_line).map_or(0, |at| at + 1)..index];
    let line_has = |word: &str| line.iter().any(|&(_, span)| source.slice(span) == word);
    let follows_operand = kind(before).is_some_and(Token::ends_operand);
    let hint = match (text(before), text(index)) {
        (_, "<-" | "<<-" | ":=" | "->") => {
            "assign with `=`, as in `x = 1`; to compare with a negative number, write `x < -1`"
        }
        (_, "**") => "a power is written `^`; `...options` spreads a record",
        (_, "&&" | "&") => "write `and`",
        (_, "||" | "|") => "write `or`",
        (_, "!") => "write `not`",
        (_, "===") => "write `==`",
        (_, "%>%") => "the pipe is written `|>`",
        (_, "%in%") => "write `in`",
        (_, "%*%") => "the matrix product is written `@`",
        (_, "%%") => "the remainder is written `%`",
        (_, "%/%") => "write `//`",
        (_, "“" | "”" | "‘" | "’") => {
            "this is a curly quote, as slides and word processors make; type a straight one: \""
        }
        (_, "−" | "–") => "this is a typographic dash; type a plain `-`",
        (_, "//") if !follows_operand => "a comment starts with `#`",
        (_, "elif") | ("elif", _) => "write `else if`, and put each branch in braces",
        ("def", _) => "a function is written `fn name(x) { … }`, or `fn name(x) => …`",
        ("lambda", _) => "an unnamed function is written `fn(x) => x * 2`",
        ("import" | "from", _) if kind(index) == Some(Token::Name) => BUILT_IN,
        ("let" | "var" | "const", _) => "a variable needs no keyword: write `x = 1`",
        (_, "|>") if !follows_operand => {
            "at the prompt, end the line before with the `|>`, or go on from the last result: `_ \
             |> head()`"
        }
        (_, "(") if text(before.wrapping_sub(1)) == "{" && text(before.wrapping_sub(2)) == "=>" => {
            "a body in braces takes no `=>`: write `fn(x) { … }`"
        }
        ("print", _) => "write `print(…)`, with parentheses",
        (_, "is") if follows_operand => {
            "compare with `==`, as in `x == none`; for missing values, write `is_missing(x)`"
        }
        (_, "$") if follows_operand => {
            return Some(format!("a column or field follows a dot: write `.{}`", text(index + 1)));
        }
        (_, ":")
            if ["if", "else", "for", "while", "fn"].into_iter().any(line_has)
                && !line_has("[")
                && kind(index + 1) != Some(Token::Number)
                || kind(index + 1) == Some(Token::Newline) =>
        {
            "a block goes in braces, not after a colon: `if x > 0 { … }`"
        }
        (_, ":") if kind(before) == Some(Token::Name) && text(before.wrapping_sub(1)) == "," => {
            "an argument is named with `=`, as in `k = 3`; a run of numbers is written `range(1, 11)`"
        }
        (_, ":") if follows_operand => "a run of numbers is written `range(1, 11)`",
        (_, "if") if follows_operand => "a choice is written `if condition { a } else { b }`",
        (_, "=") if line_has("if") || line_has("while") => "to compare, write `==`",
        (_, "=") if line_has("$") && ["mutate", "summarize"].into_iter().any(line_has) => {
            "a new column's name takes no `$`, as in `y = $x * 2`; to compare, write `==`"
        }
        (_, "=") if line_has("$") => "to compare, write `==`",
        (_, "\n") if kind(index + 1) == Some(Token::BraceOpen) => {
            "move the `{` up to the end of this line"
        }
        (_, "{") if line_has("function") => "a function is written `fn(x) { … }`",
        ("for", "(") if text(index + 2) == "," => SEVERAL_NAMES,
        ("for", "(") if text(index + 4) == ":" => {
            "write `for i in range(1, 4) { … }`, which stops before 4"
        }
        ("for", "(") => "write the loop without parentheses: `for x in xs { … }`",
        (_, ",") if text(before.wrapping_sub(1)) == "for" => SEVERAL_NAMES,
        (_, ",") if let Some(names) = unpacked_names(source, &tokens[index - line.len()..]) => {
            return Some(format!(
                "`{{{names}}} = …` takes a record's fields by name, and `[{names}] = …` a \
                 sequence's elements in order"
            ));
        }
        (_, "as") if text(index + 1) == "." => {
            return hint_for_name(&format!("as.{}", text(index + 2)));
        }
        (_, ".") if line_has("~") && follows_operand => DOTTED_COLUMN,
        (_, "/" | "%" | "//") if line_has("~") => {
            "a formula's terms are joined by `+`, `-`, `*` and `:`; make other columns with \
             `mutate` first"
        }
        (_, "+") if !follows_operand => {
            "to add 1 write `x += 1`; to continue a line, end the one before with the `+`"
        }
        _ => return None,
    };
    Some(hint.to_owned())
}

/// The `a, b` of a statement that starts `a, b =`.
fn unpacked_names(source: &Source, statement: &[(Token, Span)]) -> Option<String> {
    let end =
        statement.iter().position(|(token, _)| !matches!(token, Token::Name | Token::Comma))?;
    let names = statement[..end].iter().filter(|(token, _)| *token == Token::Name);
    let names: Vec<&str> = names.map(|&(_, span)| source.slice(span)).collect();
    (statement[end].0 == Token::Assign).then(|| names.join(", "))
}
