//! Lines of coloured text, in which nothing that a user wrote acts on the terminal.

use anstyle::AnsiColor::{Green, Red, Yellow};
use anstyle::Style as Paint;

use super::Style;
use super::escape::inert;
use super::lines::Sign;

pub const BOLD: Paint = Paint::new().bold();
pub const DIM: Paint = Paint::new().dimmed();
pub const PLAIN: Paint = Paint::new();

pub struct Page {
    text: String,
    color: bool,
}

impl Page {
    pub fn new(style: Style) -> Page {
        Page {
            text: String::new(),
            color: style.color,
        }
    }

    pub fn write(&mut self, paint: Paint, text: &str) {
        let paint = if self.color { paint } else { PLAIN };
        self.text += &format!("{paint}{}{paint:#}", inert(text));
    }

    pub fn write_line(&mut self, paint: Paint, text: &str) {
        self.write(paint, text);
        self.text.push('\n');
    }

    /// An empty line, unless it would be the first.
    pub fn gap(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    pub fn into_text(self) -> String {
        self.text
    }
}

pub fn paint(sign: Sign) -> Paint {
    match sign {
        Sign::Added => Green.on_default(),
        Sign::Removed => Red.on_default(),
        Sign::Changed => Yellow.on_default(),
        Sign::Context => PLAIN,
        Sign::Remark => DIM,
    }
}

/// Lines of at most `width` bytes, but for a word that is longer.
pub fn wrap(sentence: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in sentence.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < width => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.into()),
        }
    }
    lines
}
