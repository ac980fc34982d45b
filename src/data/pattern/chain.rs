//! A short cut to the groups of a match, several times quicker than the general search.
//!
//! Most patterns are a chain of repeated sets of characters, such as `(\w+)@([a-z]+)\.org`. If each
//! link takes all that it can and none falls short, no other reading is greedier, and so that is the
//! one which the search would have given. In any doubt the chain gives up, and the search decides.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// The next part of a pattern: the opening of a group, its end, or a set with a greedy count.
/// Whatever else might stand there, such as `|`, a flag, a repeated group or a lazy count, fails to
/// match here or at the next part.
static PART: LazyLock<Regex> = LazyLock::new(|| {
    let set = r"\[\^?(?:[^\[\]\\]|\\.)+\]|\\[dwsDWS[:punct:]&&[^<>]]|[^\\\[(){|?*+^$]";
    let count = r"[?*+]|\{[0-9]+(?:,[0-9]*)?\}";
    let part = format!(r"^(?:\((?:\?P?<[a-zA-Z0-9_]+>)?|\)|({set})({count})?)");
    Regex::new(&part).expect("the pattern is well formed")
});

pub struct Chain {
    links: Vec<Link>,
    signpost: Option<Signpost>,
}

enum Link {
    /// The start of the group with this number.
    Open(usize),
    Close(usize),
    Run(Run),
}

/// From `least` to `most` characters of a set.
#[derive(Clone)]
struct Run {
    /// By byte. Only ASCII is ever a member.
    members: Box<[bool; 256]>,
    /// The set may also have characters beyond ASCII.
    is_wide: bool,
    least: usize,
    most: usize,
}

/// A character that every match has, at its start or after one run of other characters.
struct Signpost {
    byte: u8,
    before: Option<Run>,
}

impl Chain {
    /// `None` unless the pattern, which has compiled, is a chain.
    pub fn of(source: &str) -> Option<Chain> {
        let mut rest = source.strip_prefix('^').unwrap_or(source);
        let (mut links, mut open, mut groups) = (Vec::new(), Vec::new(), 0);
        while !matches!(rest, "" | "$") {
            let part = PART.captures(rest)?;
            links.push(match part.get(1) {
                Some(set) => Link::Run(Run::of(
                    set.as_str(),
                    part.get(2).map_or("{1}", |count| count.as_str()),
                )?),
                None if &part[0] == ")" => Link::Close(open.pop()?),
                None => {
                    groups += 1;
                    open.push(groups);
                    Link::Open(groups)
                }
            });
            rest = &rest[part[0].len()..];
        }
        // Only the search minds where a text starts and ends.
        let is_anchored = source.starts_with('^') || rest == "$";
        Some(Chain { signpost: Signpost::of(&links).filter(|_| !is_anchored), links })
    }

    /// The first match from a byte on, if the first signpost leads to one. Its groups are set.
    #[inline]
    pub fn find(
        &self,
        text: &str,
        from: usize,
        groups: &mut [Range<usize>],
    ) -> Option<Range<usize>> {
        let (Signpost { byte, before }, bytes) = (self.signpost.as_ref()?, text.as_bytes());
        let post = from + memchr::memchr(*byte, &bytes[from..])?;
        let lead =
            before.as_ref().map_or(Some(0), |run| run.length(bytes[from..post].iter().rev()))?;
        self.read(bytes, post - lead, groups)
    }

    /// Sets the groups of a match that the search has `found`, and says whether it could.
    #[inline]
    pub fn place(&self, text: &str, found: Range<usize>, groups: &mut [Range<usize>]) -> bool {
        self.read(&text.as_bytes()[..found.end], found.start, groups) == Some(found)
    }

    #[inline]
    fn read(
        &self,
        bytes: &[u8],
        start: usize,
        groups: &mut [Range<usize>],
    ) -> Option<Range<usize>> {
        let mut at = start;
        for link in &self.links {
            match link {
                Link::Open(group) => groups[*group].start = at,
                Link::Close(group) => groups[*group].end = at,
                Link::Run(run) => at += run.length(bytes[at..].iter())?,
            }
        }
        groups[0] = start..at;
        Some(start..at)
    }
}

impl Signpost {
    fn of(links: &[Link]) -> Option<Signpost> {
        let mut runs = links
            .iter()
            .filter_map(|link| if let Link::Run(run) = link { Some(run) } else { None });
        let first = runs.next()?;
        if let Some(byte) = first.only_byte() {
            return Some(Signpost { byte, before: None });
        }
        let byte = runs.next()?.only_byte().filter(|&byte| !first.members[usize::from(byte)])?;
        Some(Signpost { byte, before: Some(first.clone()) })
    }
}

impl Run {
    /// The crate is asked what is in the set, so that the two cannot disagree.
    fn of(set: &str, count: &str) -> Option<Run> {
        let (ascii, mut members): (String, _) = (('\0'..='\x7f').collect(), Box::new([false; 256]));
        Regex::new(set).ok()?.find_iter(&ascii).for_each(|member| members[member.start()] = true);
        let names_class = |pair: &[u8]| pair[0] == b'\\' && pair[1].is_ascii_alphabetic();
        let is_wide = !set.is_ascii()
            || set == "."
            || set.starts_with("[^")
            || set.as_bytes().windows(2).any(names_class);
        let (least, most) = match count {
            "?" => (0, 1),
            "*" => (0, usize::MAX),
            "+" => (1, usize::MAX),
            _ => {
                let bounds = count.trim_matches(['{', '}']);
                let (least, most) = bounds.split_once(',').unwrap_or((bounds, bounds));
                (least.parse().ok()?, most.parse().unwrap_or(usize::MAX))
            }
        };
        Some(Run { members, is_wide, least, most })
    }

    /// The one character that it must start with, if there is such.
    fn only_byte(&self) -> Option<u8> {
        let mut members = (0..128).filter(|&byte| self.members[usize::from(byte)]);
        members.next().filter(|_| members.next().is_none() && !self.is_wide && self.least >= 1)
    }

    /// How many of the bytes it takes. `None` if too few, or if it meets a character in doubt.
    #[inline]
    fn length<'b>(&self, bytes: impl Iterator<Item = &'b u8>) -> Option<usize> {
        let mut taken = 0;
        for &byte in bytes {
            if taken == self.most {
                break;
            }
            if !self.members[usize::from(byte)] {
                if self.is_wide && !byte.is_ascii() {
                    return None;
                }
                break;
            }
            taken += 1;
        }
        (taken >= self.least).then_some(taken)
    }
}
