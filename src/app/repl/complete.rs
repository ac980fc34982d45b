//! Tab completion: names, options, columns, fields and paths.

use rustyline::completion::{FilenameCompleter, Pair};

use crate::runtime::{Session, Value};
use crate::syntax::{KEYWORDS, Source, Span, Token, spell_name, tokenize};

/// Where the word before the cursor starts, and what may replace it.
pub fn candidates(session: &mut Session, before: &str) -> (usize, Vec<Pair>) {
    let source = Source::detached(before);
    let mut tokens = tokenize(&source);
    let open_quote = tokens.iter().find(|&&(token, span)| {
        token == Token::Foreign && source.slice(span).starts_with(['"', '\''])
    });
    if let Some(&(_, quote)) = open_quote {
        let start = source.bytes(quote).start + 1;
        let columns = offers(columns(session, &source, &tokens), &before[start..]);
        let (_, paths) = FilenameCompleter::new()
            .complete_path(&format!("\"{}", &before[start..]), before.len() - start + 1)
            .unwrap_or_default();
        return (start, columns.into_iter().chain(paths).collect());
    }
    let is_word = |&mut (_, span): &mut (Token, Span)| {
        source.bytes(span).end == before.len()
            && source.slice(span).starts_with(|first: char| first.is_alphabetic() || first == '_')
    };
    let typed = tokens.pop_if(is_word).map_or("", |(_, span)| source.slice(span));
    let spelt = |names: Vec<String>| {
        names.iter().map(|name| spell_name(name).into_owned()).collect::<Vec<_>>()
    };
    let words = match tokens.last().map(|&(token, _)| token) {
        Some(Token::Dollar) => spelt(columns(session, &source, &tokens)),
        Some(Token::Dot) => spelt(fields(session, &source, &tokens)),
        _ => {
            let (call, argument) = enclosing_call(&tokens);
            let mut words = call
                .filter(|_| argument.is_empty())
                .map(|name| options(session, source.slice(name)))
                .unwrap_or_default();
            let is_formula = argument.iter().any(|&(token, _)| token == Token::Tilde);
            if is_formula || call.is_some() && argument.is_empty() && !typed.is_empty() {
                words.extend(spelt(columns(session, &source, &tokens)));
            }
            if !is_formula && (!typed.is_empty() || words.is_empty()) {
                words.extend(spelt(session.variables().map(|(name, _)| name.to_owned()).collect()));
                words.extend(
                    session.machine.library.names().into_iter().chain(KEYWORDS).map(str::to_owned),
                );
            }
            words
        }
    };
    (before.len() - typed.len(), offers(words, typed))
}

fn offers(mut words: Vec<String>, typed: &str) -> Vec<Pair> {
    words.retain(|word| word.trim_start_matches('`').starts_with(typed));
    words.sort_unstable();
    words.dedup();
    words.into_iter().map(|word| Pair { display: word.clone(), replacement: word }).collect()
}

/// The name of the innermost open call, and the tokens of the argument so far.
fn enclosing_call(tokens: &[(Token, Span)]) -> (Option<Span>, &[(Token, Span)]) {
    let (mut depth, mut argument) = (0, None);
    for (index, &(token, _)) in tokens.iter().enumerate().rev() {
        depth += i32::from(token.is_closer()) - i32::from(token.closer().is_some());
        if depth < 0 || depth == 0 && token == Token::Comma {
            argument.get_or_insert(&tokens[index + 1..]);
        }
        if depth < 0 {
            let name = match tokens[..index] {
                [.., (Token::Name, first), (Token::Dot, _), (Token::Name, last)] => {
                    Some(first.to(last))
                }
                [.., (Token::Name, name)] => Some(name),
                _ => None,
            };
            return (name.filter(|_| token == Token::ParenOpen), argument.unwrap_or_default());
        }
    }
    (None, tokens)
}

fn options(session: &mut Session, function: &str) -> Vec<String> {
    let value = session
        .lookup(function)
        .filter(Value::is_function)
        .or_else(|| session.machine.library.native(function).cloned());
    let names = match &value {
        Some(Value::Builtin(builtin)) => builtin.option_names(),
        Some(Value::Function(closure)) => closure.option_names(),
        _ => Vec::new(),
    };
    names.into_iter().map(|name| format!("{name} = ")).collect()
}

/// Those of the tables that the line names.
fn columns(session: &mut Session, source: &Source, tokens: &[(Token, Span)]) -> Vec<String> {
    let is_named = |name: &str| tokens.iter().any(|&(_, span)| source.slice(span) == name);
    let tables = session
        .variables()
        .filter(|(name, value)| matches!(value, Value::Table(_)) && is_named(name));
    tables.flat_map(|(_, table)| field_names(table)).collect()
}

/// After `a.b.`
fn fields(session: &mut Session, source: &Source, tokens: &[(Token, Span)]) -> Vec<String> {
    let links = tokens
        .rchunks_exact(2)
        .take_while(|link| matches!(link, [(Token::Name, _), (Token::Dot, _)]));
    let mut path: Vec<&str> = links.map(|link| source.slice(link[0].1).trim_matches('`')).collect();
    let Some(root) = path.pop() else { return Vec::new() };
    let Some(value) = session.lookup(root) else {
        let names = session.machine.library.names();
        return names
            .iter()
            .filter_map(|name| Some(name.strip_prefix(root)?.strip_prefix('.')?.to_owned()))
            .collect();
    };
    path.iter()
        .rev()
        .try_fold(value, |value, name| value.field(name).ok())
        .map(|value| field_names(&value))
        .unwrap_or_default()
}

fn field_names(value: &Value) -> Vec<String> {
    match value {
        Value::Table(table) => table.names().iter().map(ToString::to_string).collect(),
        Value::Record(record) => record.keys().iter().map(ToString::to_string).collect(),
        Value::Model(model) => model.field_names().into_iter().map(str::to_owned).collect(),
        _ => Vec::new(),
    }
}
