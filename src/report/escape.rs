//! Keeps users' text as text: in a terminal, a CI log, Markdown and HTML.

use std::borrow::Cow;

/// A character that moves the cursor, starts an escape code or reorders what is shown.
pub fn is_control(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// One line that neither a terminal nor a CI runner takes for a command.
pub fn inert(line: &str) -> Cow<'_, str> {
    let is_command = line.trim_start().starts_with("::");
    if !is_command && !line.contains(is_control) && !line.contains("##[") {
        return line.into();
    }
    let escaped: String = line
        .chars()
        .map(|c| {
            if is_control(c) {
                c.escape_default().collect()
            } else {
                String::from(c)
            }
        })
        .collect();
    let escaped = escaped.replace("##[", "##\\[");
    if is_command {
        escaped.replacen("::", "\\::", 1)
    } else {
        escaped
    }
    .into()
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
    let literal = |c: char| {
        if "\\*_[]|~$@".contains(c) {
            format!("&#{};", u32::from(c))
        } else {
            c.into()
        }
    };
    with_code(text, |part| html(part).chars().map(literal).collect())
}

fn with_code(text: &str, escape: impl Fn(&str) -> String) -> String {
    text.split('`')
        .enumerate()
        .map(|(index, part)| {
            if index % 2 == 1 {
                format!("<code>{}</code>", escape(part))
            } else {
                escape(part)
            }
        })
        .collect()
}

/// A Markdown code block that nothing in `body` can close.
pub fn fenced(language: &str, body: &str) -> String {
    let fence = "`".repeat(
        body.split(|c| c != '`')
            .map(str::len)
            .max()
            .unwrap_or(0)
            .max(2)
            + 1,
    );
    format!("{fence}{language}\n{body}{fence}\n")
}
