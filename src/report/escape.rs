//! Keeps users' text as text: in a terminal, a CI log, Markdown and HTML.

use std::borrow::Cow;

/// A character that moves the cursor, starts an escape code or reorders what is shown.
pub fn is_control(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// One line that neither a terminal nor a CI runner takes for a command.
pub fn inert(line: &str) -> Cow<'_, str> {
    // GitHub Actions obeys `::` at the start of a line, and `##[` anywhere in one.
    let is_command = line.trim_start().starts_with("::");
    if !is_command && !line.contains(is_control) && !line.contains("##[") {
        return line.into();
    }
    let mut escaped = String::with_capacity(line.len());
    for c in line.chars() {
        if is_control(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped = escaped.replace("##[", "##\\[");
    if is_command {
        escaped = escaped.replacen("::", "\\::", 1);
    }
    escaped.into()
}

pub fn html(text: &str) -> String {
    inert(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// A sentence in which backticks mark code.
pub fn html_sentence(text: &str) -> String {
    with_code(text, html)
}

/// The same for Markdown, where HTML's tags serve too.
pub fn markdown_sentence(text: &str) -> String {
    with_code(text, markdown)
}

fn markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in html(text).chars() {
        if "\\*_[]|~$@".contains(c) {
            escaped += &format!("&#{};", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

fn with_code(text: &str, escape: fn(&str) -> String) -> String {
    let mut sentence = String::new();
    for (index, part) in text.split('`').enumerate() {
        let is_code = index % 2 == 1;
        if is_code {
            sentence += &format!("<code>{}</code>", escape(part));
        } else {
            sentence += &escape(part);
        }
    }
    sentence
}

/// A Markdown code block that nothing in `body` can close.
pub fn fenced(language: &str, body: &str) -> String {
    let backtick_runs = body.split(|c| c != '`');
    let longest_run = backtick_runs.map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).max(3));
    format!("{fence}{language}\n{body}{fence}\n")
}
