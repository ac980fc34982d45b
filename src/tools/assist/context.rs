//! Which name and which call are at a position. Tokens alone tell, so the code may be half typed.

use std::ops::Range;

use super::Cursor;
use crate::syntax::{Source, Span, Token, opens_quote, read_name, tokenize};

/// What leads up to a position.
pub(super) struct Context {
    source: Source,
    /// Without comments, line ends and the word that is being typed.
    tokens: Vec<(Token, Span)>,
    /// The file, then each bracket that is still open.
    brackets: Vec<Bracket>,
    pub typing: Typing,
    /// Where the word, or the inside of the text, that is being typed starts.
    pub start: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Typing {
    Code,
    Text,
    /// A comment, a number or the words of an f-string.
    Other,
}

struct Bracket {
    opener: Token,
    /// The index of its first token, and that of its latest item or statement.
    first: usize,
    item: usize,
    commas: usize,
    /// The names of its named arguments.
    labels: Vec<String>,
}

/// A call whose `)` lies beyond the position.
pub struct OpenCall {
    /// Such as `mean`, `layer.dense` or `helpers.cost`.
    pub function: String,
    /// How many arguments come before this one, a piped one included.
    pub position: usize,
    /// This argument's name, if it has one.
    pub label: Option<String>,
    pub labels: Vec<String>,
}

pub struct Word {
    /// With what leads to it by dots, as in `layer.dense`.
    pub name: String,
    pub bytes: Range<usize>,
    pub kind: WordKind,
}

pub enum WordKind {
    Value,
    Callee,
    /// It names an argument of this function.
    Label(String),
}

impl Cursor {
    /// The name that the cursor touches, unless it is a column's or a key's.
    pub fn word(&self) -> Option<Word> {
        let tokens = tokenize(&self.source);
        let index = tokens
            .iter()
            .position(|&(token, span)| token == Token::Name && span.reaches(self.offset as u32))?;
        let bytes = self.source.bytes(tokens[index].1);
        let context = Context::after(&self.source.text[..bytes.end]);
        let own = read_name(&self.source.text[bytes.clone()]);
        let kind = match (context.last(), tokens.get(index + 1).map(|&(token, _)| token)) {
            (_, Some(Token::ParenOpen)) => WordKind::Callee,
            (Some(Token::Dollar), _) | (_, Some(Token::Tilde)) => return None,
            _ if context.is_in_formula() => return None,
            (_, Some(Token::Colon)) if context.starts_item_of(Token::BraceOpen) => return None,
            (_, Some(Token::Assign)) if context.starts_item_of(Token::ParenOpen) => {
                context.call().map_or(WordKind::Value, |call| WordKind::Label(call.function))
            }
            _ => WordKind::Value,
        };
        let mut path = context.qualifiers(context.tokens.len())?;
        path.push(own);
        Some(Word { name: path.join("."), bytes, kind })
    }

    /// The innermost call around the cursor.
    pub fn call(&self) -> Option<OpenCall> {
        self.context.call()
    }
}

impl Context {
    pub fn after(before: &str) -> Context {
        let source = Source::detached(before);
        let mut tokens = tokenize(&source);
        let (typing, start) = take_unfinished(&source, &mut tokens);
        let brackets = vec![Bracket::new(Token::BlockOpen, 0)];
        let mut context = Context { source, tokens: Vec::new(), brackets, typing, start };
        tokens.into_iter().for_each(|(token, span)| context.read(token, span));
        if context.innermost().opener == Token::FormatOpen {
            context.typing = Typing::Other;
        }
        context
    }

    fn read(&mut self, token: Token, span: Span) {
        let last = self.last();
        let label = self.tokens.last().filter(|_| token == Token::Assign);
        let label = label.map(|&(_, span)| self.name(span));
        if !matches!(token, Token::Comment | Token::Newline) {
            self.tokens.push((token, span));
        }
        let (next, depth) = (self.tokens.len(), self.brackets.len());
        let bracket = &mut self.brackets[depth - 1];
        match token {
            Token::Comma => (bracket.item, bracket.commas) = (next, bracket.commas + 1),
            Token::Newline | Token::Semicolon
                if bracket.opener == Token::BlockOpen
                    && !last.is_some_and(Token::continues_line) =>
            {
                bracket.item = next
            }
            Token::Assign if bracket.opener == Token::ParenOpen => bracket.labels.extend(label),
            Token::BraceOpen if last.is_some_and(Token::precedes_block) => {
                self.brackets.push(Bracket::new(Token::BlockOpen, next))
            }
            _ if token.closer().is_some() => self.brackets.push(Bracket::new(token, next)),
            _ if token.is_closer() && depth > 1 => self.brackets.truncate(depth - 1),
            _ => {}
        }
    }

    /// What has been typed of the word or text.
    pub fn typed(&self) -> &str {
        &self.source.text[self.start..]
    }

    pub fn last(&self) -> Option<Token> {
        self.tokens.last().map(|&(token, _)| token)
    }

    pub fn starts_item_of(&self, opener: Token) -> bool {
        self.innermost().opener == opener && self.innermost().item == self.tokens.len()
    }

    pub fn is_in_formula(&self) -> bool {
        self.tokens[self.innermost().item..].iter().any(|&(token, _)| token == Token::Tilde)
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.tokens.iter().any(|&(_, span)| self.source.slice(span) == name)
    }

    /// The `a` and `b` of an `a.b.` just before the position.
    pub fn path(&self) -> Vec<String> {
        self.qualifiers(self.tokens.len()).unwrap_or_default()
    }

    /// The names that lead by dots to the token at `index`; `None` if something else does.
    fn qualifiers(&self, index: usize) -> Option<Vec<String>> {
        let (mut names, mut rest) = (Vec::new(), &self.tokens[..index]);
        while let [earlier @ .., (token, span), (Token::Dot, _)] = rest {
            names.push((*token == Token::Name).then(|| self.name(*span))?);
            rest = earlier;
        }
        names.reverse();
        Some(names)
    }

    /// A function's body in braces hides the call that it is an argument of.
    pub fn call(&self) -> Option<OpenCall> {
        let brackets = self.brackets.iter().rev();
        brackets
            .take_while(|bracket| bracket.opener != Token::BlockOpen)
            .filter(|bracket| bracket.opener == Token::ParenOpen)
            .find_map(|bracket| self.call_at(bracket))
    }

    fn call_at(&self, bracket: &Bracket) -> Option<OpenCall> {
        let callee = bracket.first.checked_sub(2)?;
        let (Token::Name, span) = self.tokens[callee] else { return None };
        let mut path = self.qualifiers(callee)?;
        let before = self.tokens[..callee - 2 * path.len()].last().map(|&(token, _)| token);
        path.push(self.name(span));
        let label = match self.tokens[bracket.item..] {
            [(_, label), (Token::Assign, _), ..] => Some(self.name(label)),
            _ => None,
        };
        (before != Some(Token::Fn)).then(|| OpenCall {
            function: path.join("."),
            position: bracket.commas + usize::from(before == Some(Token::Pipe)),
            label,
            labels: bracket.labels.clone(),
        })
    }

    fn innermost(&self) -> &Bracket {
        self.brackets.last().expect("the file is always open")
    }

    fn name(&self, span: Span) -> String {
        read_name(self.source.slice(span))
    }
}

impl Bracket {
    fn new(opener: Token, first: usize) -> Bracket {
        Bracket { opener, first, item: first, commas: 0, labels: Vec::new() }
    }
}

/// Removes the tokens of what is being typed at the end of a text, and says where that starts.
fn take_unfinished(source: &Source, tokens: &mut Vec<(Token, Span)>) -> (Typing, usize) {
    let line = tokens.iter().rposition(|&(token, _)| token == Token::Newline).unwrap_or(0);
    let quote = tokens[line..].iter().position(|&(token, span)| opens_quote(source, token, span));
    if let Some(quote) = quote {
        let start = source.bytes(tokens[line + quote].1).start;
        tokens.truncate(line + quote);
        let is_name = source.text[start..].starts_with('`');
        return if is_name { (Typing::Code, start) } else { (Typing::Text, start + 1) };
    }
    let end = source.text.len();
    let is_word = |first: char| first.is_alphabetic() || first == '_' || first == '`';
    match tokens.last().filter(|(_, span)| source.bytes(*span).end == end) {
        Some((Token::Comment | Token::Number, _)) => (Typing::Other, end),
        Some(&(token, span))
            if token.closer().is_none()
                && token != Token::Text
                && source.slice(span).starts_with(is_word) =>
        {
            tokens.pop();
            (Typing::Code, source.bytes(span).start)
        }
        _ => (Typing::Code, end),
    }
}
