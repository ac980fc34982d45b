//! Regular expressions: compiled once, searched without allocating, and with errors in plain words.

mod chain;

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use regex::{CaptureLocations, Regex};

use self::chain::Chain;
use super::{Result, Text};
use crate::kernels::exec::interrupt;
use crate::syntax::{Diagnostic, error, plural};

/// Patterns that a thread keeps, so that a loop over texts or groups compiles its own only once.
const KEPT: usize = 64;
/// So many matches take about as long as making a `Chain`.
const WORTH_A_CHAIN: usize = 4096;
/// The place of a group that had no part in a match.
const UNUSED: Range<usize> = usize::MAX..usize::MAX;

thread_local!(static COMPILED: RefCell<HashMap<Text, Rc<Pattern>>> = RefCell::default());

/// Each thread has its own, since threads that share a `Regex` take turns at its scratch space.
pub struct Pattern {
    regex: Regex,
    scratch: RefCell<Scratch>,
}

struct Scratch {
    locations: CaptureLocations,
    /// Where each group of the latest match lies.
    groups: Vec<Range<usize>>,
    /// Only once the pattern has been used enough to repay making it, and while it mostly works.
    chain: Option<Chain>,
    /// Matches whose groups were placed by the crate, and by the chain.
    searched: usize,
    chained: usize,
}

/// What stands in for a match.
pub struct Template(Vec<Piece>);

enum Piece {
    Plain(String),
    Group(usize),
}

impl Pattern {
    pub fn new(source: &str) -> Result<Rc<Pattern>> {
        COMPILED.with_borrow_mut(|compiled| {
            if let Some(known) = compiled.get(source) {
                return Ok(known.clone());
            }
            let regex = Regex::new(source).map_err(|cause| refusal(source, &cause))?;
            let (locations, groups) =
                (regex.capture_locations(), vec![UNUSED; regex.captures_len()]);
            let scratch =
                Scratch { locations, groups, chain: None, searched: 0, chained: 0 }.into();
            let pattern = Rc::new(Pattern { regex, scratch });
            if compiled.len() >= KEPT {
                compiled.clear();
            }
            compiled.insert(source.into(), pattern.clone());
            Ok(pattern)
        })
    }

    /// Makes this pattern again on whichever thread calls it.
    pub fn for_threads(&self) -> impl Fn() -> Rc<Pattern> + Sync + '_ {
        let source = self.regex.as_str();
        move || Pattern::new(source).expect("it has compiled before")
    }

    /// Not counting group 0, which is the whole match.
    pub fn group_count(&self) -> usize {
        self.regex.captures_len() - 1
    }

    /// Each with its number.
    pub fn named_groups(&self) -> impl Iterator<Item = (&str, usize)> {
        self.regex.capture_names().zip(0..).filter_map(|(name, group)| Some((name?, group)))
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    /// A group of the first match. `None` also if the group had no part in it.
    pub fn first<'t>(&self, text: &'t str, group: usize) -> Option<&'t str> {
        if group == 0 {
            return Some(self.regex.find(text)?.as_str());
        }
        let scratch = &mut *self.scratch.borrow_mut();
        self.find_groups(text, 0, scratch)?;
        text.get(scratch.groups[group].clone())
    }

    /// The first match from a byte on. Its groups are left in `scratch`.
    #[inline]
    fn find_groups(
        &self,
        text: &str,
        mut from: usize,
        scratch: &mut Scratch,
    ) -> Option<Range<usize>> {
        let Scratch { locations, groups, chain, searched, chained } = scratch;
        if let Some(chain) = chain {
            if let Some(found) = chain.find(text, from, groups) {
                *chained += 1;
                return Some(found);
            }
            let found = self.regex.find_at(text, from)?.range();
            if chain.place(text, found.clone(), groups) {
                *chained += 1;
                return Some(found);
            }
            from = found.start;
        }
        let found = self.regex.captures_read_at(locations, text, from)?;
        for (group, place) in groups.iter_mut().enumerate() {
            *place = locations.get(group).map_or(UNUSED, |(start, end)| start..end);
        }
        *searched += 1;
        if *searched == WORTH_A_CHAIN {
            *chain = Chain::of(self.regex.as_str());
        } else if *searched > 2 * WORTH_A_CHAIN + *chained {
            *chain = None;
        }
        Some(found.range())
    }

    /// The bytes of each match. They do not overlap.
    pub fn find_all<'s>(&'s self, text: &'s str) -> impl Iterator<Item = Range<usize>> + 's {
        self.regex.find_iter(text).enumerate().map(|(step, found)| {
            interrupt::at_step(step);
            found.range()
        })
    }

    pub fn split<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for found in self.find_all(text) {
            pieces.push(&text[done..found.start]);
            done = found.end;
        }
        pieces.push(&text[done..]);
        pieces
    }

    /// Appends `text` with every match replaced.
    pub fn replace_all(&self, text: &str, template: &Template, out: &mut String) {
        let (scratch, reads_groups) = (&mut *self.scratch.borrow_mut(), template.group_count() > 0);
        let (mut from, mut done) = (0, None);
        for step in 0.. {
            interrupt::at_step(step);
            let found = match reads_groups {
                true => self.find_groups(text, from, scratch),
                false => self.regex.find_at(text, from).map(|found| found.range()),
            };
            let Some(found) = found else { break };
            // As in `find_all`, an empty match does not count right after another match.
            if done != Some(found.end) {
                out.push_str(&text[done.unwrap_or(0)..found.start]);
                template.write(text, &scratch.groups, out);
                done = Some(found.end);
            }
            from = match text[found.end..].chars().next() {
                Some(next) if found.is_empty() => found.end + next.len_utf8(),
                Some(_) => found.end,
                None => break,
            };
        }
        out.push_str(&text[done.unwrap_or(0)..]);
    }

    /// By its number or its name.
    fn group(&self, label: &str) -> Result<usize> {
        let numbered = label.parse().ok().filter(|&group| group <= self.group_count());
        let named = || self.named_groups().find(|(name, _)| *name == label).map(|(_, group)| group);
        numbered.or_else(named).ok_or_else(|| {
            let groups = plural(self.group_count(), "group");
            error!("`${label}` is no group of the pattern, which has {groups}")
                .suggest(label, self.named_groups().map(|(name, _)| name))
                .hint("`${1}` parts a group from what follows it, and `$$` is a dollar sign")
        })
    }
}

impl Template {
    /// `$1`, `$name` and `${…}` are groups. The crate's own reading would take `$1년` or `$1_` for
    /// the name of a group, and quietly put nothing for a group that the pattern lacks.
    pub fn new(source: &str, pattern: &Pattern) -> Result<Template> {
        let is_escaped = |group: &usize| source.contains(&format!("\\{group}"));
        if let Some(group) = (1..=pattern.group_count()).find(is_escaped) {
            return Err(error!("`\\{group}` does not stand for a group in a replacement")
                .hint(format!("write `${group}`")));
        }
        let (mut pieces, mut rest) = (Vec::new(), source);
        while let Some((plain, after)) = rest.split_once('$') {
            pieces.push(Piece::Plain(plain.to_owned()));
            let (label, after) = split_label(after);
            pieces.push(match label {
                "" => Piece::Plain("$".to_owned()),
                label => Piece::Group(pattern.group(label)?),
            });
            rest = after;
        }
        pieces.push(Piece::Plain(rest.to_owned()));
        pieces.retain(|piece| !matches!(piece, Piece::Plain(plain) if plain.is_empty()));
        Ok(Template(pieces))
    }

    /// How many times it quotes the match.
    pub fn group_count(&self) -> usize {
        self.0.iter().filter(|piece| matches!(piece, Piece::Group(_))).count()
    }

    fn write(&self, text: &str, groups: &[Range<usize>], out: &mut String) {
        for piece in &self.0 {
            out.push_str(match piece {
                Piece::Plain(plain) => plain,
                Piece::Group(group) => text.get(groups[*group].clone()).unwrap_or_default(),
            });
        }
    }
}

/// Of what follows a `$`: the group's number or name, which is empty for a dollar sign, and the rest.
fn split_label(after: &str) -> (&str, &str) {
    if let Some(rest) = after.strip_prefix('$') {
        return ("", rest);
    }
    if let Some(braced) = after.strip_prefix('{').and_then(|inside| inside.split_once('}')) {
        return braced;
    }
    let is_number = after.starts_with(|first: char| first.is_ascii_digit());
    let belongs = |next: char| match is_number {
        true => next.is_ascii_digit(),
        false => next.is_alphanumeric() || next == '_',
    };
    after.split_at(after.find(|next| !belongs(next)).unwrap_or(after.len()))
}

fn refusal(source: &str, cause: &regex::Error) -> Diagnostic {
    let regex::Error::Syntax(drawing) = cause else {
        return error!("this pattern is too large")
            .hint("make its counts, as in `{1000}`, smaller");
    };
    // The crate draws the pattern, and gives the cause on the last line.
    let cause = drawing.rsplit_once("error: ").map_or(&drawing[..], |(_, cause)| cause);
    error!("`{source}` is not a pattern: {cause}").hint(if cause.contains("not supported") {
        "patterns here match in linear time, which rules that out: put the part that you want in \
         a group, as in `(\\d+) won`, or join two tests with `and`"
    } else {
        "to match one of `\\ . + * ? ( ) [ ] { } ^ $ |` itself, put a `\\` before it, in a raw \
         text: `r\"\\(\"`"
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Links in and out of groups, and now and then something that no chain has.
    fn chain_like() -> impl Strategy<Value = String> {
        use prop::sample::select;
        let set = select(
            &["a", "b", "1", "서", ".", r"\.", r"\d", r"\S", "[ab]", "[^a]", r"\b", "a|b"][..],
        );
        let count = select(&["", "?", "*", "+", "*", "+", "{2}", "{1,}", "{0,2}", "+?"][..]);
        let frame = select(&["X", "X", "(X)", "(X)", "(X)", "((X)b?)", "(X)?", "(?i:X)", "X$"][..]);
        let link = (set, count, frame)
            .prop_map(|(set, count, frame)| frame.replace('X', &[set, count].concat()));
        prop::collection::vec(link, 1..4).prop_map(|links| links.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(0),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_chain_places_groups_as_the_crate_does(
            texts in prop::collection::vec("[ab1. 서]{0,8}", 40),
            source in chain_like(),
        ) {
            let Some((regex, chain)) = Regex::new(&source).ok().zip(Chain::of(&source)) else { return Ok(()) };
            for text in &texts {
                let mut groups = vec![UNUSED; regex.captures_len()];
                let is_read = chain.find(text, 0, &mut groups).is_some()
                    || regex.find(text).is_some_and(|found| chain.place(text, found.range(), &mut groups));
                if is_read {
                    let found = regex.captures(text).unwrap();
                    let expected = found.iter().map(|group| group.map_or(UNUSED, |group| group.range()));
                    prop_assert_eq!(groups, expected.collect::<Vec<_>>());
                }
            }
        }

        #[test]
        fn replaces_and_splits_as_the_crate_does(
            text in "[ab서 ]{0,8}",
            source in r"\((a\*|서\?|b\+|\\b|\^|\$|a\|)\)(b\?|\.|)",
            new in r"(-|<\$\{1\}>|\$0\$\$)",
        ) {
            let (pattern, mut out) = (Pattern::new(&source).unwrap(), String::new());
            let template = Template::new(&new, &pattern).unwrap();
            pattern.replace_all(&text, &template, &mut out);
            prop_assert_eq!(out, pattern.regex.replace_all(&text, &new));
            prop_assert_eq!(pattern.split(&text), pattern.regex.split(&text).collect::<Vec<_>>());
        }
    }
}
