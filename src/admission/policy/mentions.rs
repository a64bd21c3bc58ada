//! The fields that an expression names, found in its text: what must be known to judge it, and what to point at.

use std::collections::HashMap;

use super::doubt::names_applier_marks;
use crate::value::Str;

/// With more, an expression counts as reading its inputs whole.
const MOST_CHAINS: usize = 64;
const LONGEST_CHAIN: usize = 32;

#[derive(Clone, Default)]
pub struct Mentions {
    /// As written, in the expression or in a variable that it uses. It reads nothing that is not at or below one.
    chains: Vec<Chain>,
    /// Also those that go on from a variable or from a macro's item, as far as the text shows.
    pub guesses: Vec<Chain>,
    pub names_applier_marks: bool,
}

/// Such as `object.spec.replicas`.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    pub root: Root,
    pub links: Vec<Link>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Root {
    Object,
    OldObject,
    Params,
    Namespace,
    Request,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    Key(Str),
    EachItem,
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    /// Without its quotes, and with its escapes as they are written.
    Text(&'a str),
    Mark(char),
}

impl Mentions {
    pub fn of(text: &str, variables: &HashMap<Str, Mentions>) -> Mentions {
        let mut mentions = Mentions {
            names_applier_marks: names_applier_marks(text),
            ..Mentions::default()
        };
        let tokens = tokens(text);
        let mut items: HashMap<&str, Chain> = HashMap::new();
        for (index, token) in tokens.iter().enumerate() {
            let Token::Word(word) = *token else {
                continue;
            };
            if is_field(&tokens[..index]) {
                continue;
            }
            let mut rest = &tokens[index + 1..];
            let links = read_links(&mut rest);
            let chain = match items.get(word) {
                Some(item) => Some(item.followed_by(&links)),
                None if word == "variables" => mentions.through_variable(&links, variables),
                None => None,
            };
            let written = Root::named(word).map(|root| Chain { root, links });
            if let Some(written) = &written {
                mentions.add(written);
            }
            if let Some(chain) = written.or(chain) {
                if let Some(item) = macro_item(rest) {
                    items.insert(item, chain.followed_by(&[Link::EachItem]));
                }
                mentions.guess(&chain);
            }
        }
        mentions
    }

    pub fn reads(&self, root: Root) -> bool {
        self.chains_of(root).next().is_some()
    }

    pub fn chains_of(&self, root: Root) -> impl Iterator<Item = &Chain> {
        self.chains.iter().filter(move |chain| chain.root == root)
    }

    /// Whether all that it reads of `root` is at or below one of these dotted paths.
    pub fn stays_within(&self, root: Root, paths: &[&str]) -> bool {
        let mut chains = self.chains_of(root);
        chains.all(|chain| paths.iter().any(|path| chain.is_within(path)))
    }

    pub fn include(&mut self, other: &Mentions) {
        self.names_applier_marks |= other.names_applier_marks;
        for chain in &other.chains {
            self.add(chain);
        }
        for chain in &other.guesses {
            self.guess(chain);
        }
    }

    /// Takes in what the variable mentions. Its value is taken to be the first field that it names.
    fn through_variable(&mut self, links: &[Link], all: &HashMap<Str, Mentions>) -> Option<Chain> {
        let [Link::Key(name), rest @ ..] = links else {
            return None;
        };
        let variable = all.get(name)?;
        self.include(variable);
        Some(variable.guesses.first()?.followed_by(rest))
    }

    fn add(&mut self, chain: &Chain) {
        let mut chain = chain.clone();
        if self.chains.len() >= MOST_CHAINS {
            chain.links.clear();
        }
        if !self.chains.contains(&chain) {
            self.chains.push(chain);
        }
    }

    fn guess(&mut self, chain: &Chain) {
        if self.guesses.len() < MOST_CHAINS && !self.guesses.contains(chain) {
            self.guesses.push(chain.clone());
        }
    }
}

impl Chain {
    pub fn is_within(&self, path: &str) -> bool {
        let mut links = self.links.iter();
        path.split('.')
            .all(|key| matches!(links.next(), Some(Link::Key(own)) if own == key))
    }

    fn followed_by(&self, links: &[Link]) -> Chain {
        let all = self.links.iter().chain(links);
        Chain {
            root: self.root,
            links: all.take(LONGEST_CHAIN).cloned().collect(),
        }
    }
}

impl Root {
    fn named(word: &str) -> Option<Root> {
        match word {
            "object" => Some(Root::Object),
            "oldObject" => Some(Root::OldObject),
            "params" => Some(Root::Params),
            "namespaceObject" => Some(Root::Namespace),
            "request" => Some(Root::Request),
            _ => None,
        }
    }
}

/// Whether the word after these tokens is a field of something. A dot may also start a name, as in `.object`.
fn is_field(before: &[Token]) -> bool {
    let before = before.strip_suffix(&[Token::Mark('?')]).unwrap_or(before);
    match before {
        [.., Token::Word(owner), Token::Mark('.')] => *owner != "in",
        [.., Token::Mark(')' | ']' | '}'), Token::Mark('.')] => true,
        _ => false,
    }
}

/// Reads `.a.?b['c']` off the front of the tokens.
fn read_links(tokens: &mut &[Token]) -> Vec<Link> {
    use Token::{Mark, Text, Word};
    let mut links = Vec::new();
    while links.len() < LONGEST_CHAIN {
        match *tokens {
            [
                Mark('.'),
                Word("orValue"),
                Mark('('),
                Mark('[' | '{'),
                Mark(']' | '}'),
                Mark(')'),
                rest @ ..,
            ] => {
                *tokens = rest;
            }
            [Mark('.'), Word(_), Mark('('), ..] => break,
            [Mark('.'), Word(key), rest @ ..]
            | [Mark('.'), Mark('?'), Word(key), rest @ ..]
            | [Mark('['), Text(key), Mark(']'), rest @ ..]
            | [Mark('['), Mark('?'), Text(key), Mark(']'), rest @ ..] => {
                links.push(Link::Key((*key).into()));
                *tokens = rest;
            }
            _ => break,
        }
    }
    links
}

/// The `c` of `.all(c, …)` or of `.all(i, c, …)`.
fn macro_item<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    use Token::{Mark, Word};
    let [Mark('.'), Word(_), Mark('('), arguments @ ..] = tokens else {
        return None;
    };
    match arguments {
        [Word(_), Mark(','), Word(item), Mark(','), ..] | [Word(item), Mark(','), ..] => Some(item),
        _ => None,
    }
}

fn tokens(mut text: &str) -> Vec<Token<'_>> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        if text.starts_with("//") {
            text = text.split_once('\n').map_or("", |(_, rest)| rest);
        } else if first == '\'' || first == '"' {
            let escape = match tokens.last() {
                Some(Token::Word("r" | "R" | "br" | "bR" | "Br" | "BR")) => None,
                _ => Some(b'\\'),
            };
            tokens.push(Token::Text(read_quoted(&mut text, escape)));
        } else if is_in_word(first) {
            let end = text.find(|c| !is_in_word(c)).unwrap_or(text.len());
            tokens.push(Token::Word(&text[..end]));
            text = &text[end..];
        } else {
            if !first.is_whitespace() {
                tokens.push(Token::Mark(first));
            }
            text = &text[first.len_utf8()..];
        }
    }
    tokens
}

/// Reads a string off the front of a text that starts with a quote.
fn read_quoted<'a>(text: &mut &'a str, escape: Option<u8>) -> &'a str {
    let is_triple = text.starts_with("'''") || text.starts_with("\"\"\"");
    let (quote, body) = text.split_at(if is_triple { 3 } else { 1 });
    let bytes = body.as_bytes();
    let mut end = 0;
    while end < bytes.len() {
        if bytes[end..].starts_with(quote.as_bytes()) {
            *text = &body[end + quote.len()..];
            return &body[..end];
        }
        end += if Some(bytes[end]) == escape { 2 } else { 1 };
    }
    *text = "";
    body
}
