//! English and other text: counts, lists, and guesses at what a typo meant.

/// Whether two words are within two edits, whatever their case.
pub fn is_near(a: &str, b: &str) -> bool {
    a.len().abs_diff(b.len()) <= 2
        && strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase()) <= 2
}

pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > 253 {
        return None;
    }
    let (word, allowed) = (word.to_lowercase(), (word.len() / 3).clamp(1, 3));
    let scored = candidates
        .into_iter()
        .map(|other| (strsim::osa_distance(&word, &other.to_lowercase()), other));
    scored
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, other)| other)
}

/// `a, b, c and 5 more`.
pub fn listing(names: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let most = if names.len() == most + 1 {
        most + 1
    } else {
        most
    };
    let more = names.len().saturating_sub(most);
    let shown = names.take(most).collect::<Vec<_>>().join(", ");
    if more == 0 {
        shown
    } else {
        format!("{shown} and {} more", thousands(more))
    }
}

/// `1 object`, `3,000 Ingresses`.
pub fn count(number: usize, noun: &str) -> String {
    format!(
        "{} {}",
        thousands(number),
        if number == 1 {
            noun.into()
        } else {
            plural(noun)
        }
    )
}

pub fn plural(noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if noun == "Endpoints" => noun.into(),
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if noun.ends_with(['s', 'x']) || noun.ends_with("ch") || noun.ends_with("sh") => {
            format!("{noun}es")
        }
        _ => format!("{noun}s"),
    }
}

pub fn thousands(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", thousands(number / 1000), number % 1000)
    }
}

/// Cuts a text to `most` characters, with an ellipsis.
pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// An I/O error without its number.
pub fn reason(error: &std::io::Error) -> String {
    error
        .to_string()
        .split(" (os error")
        .next()
        .unwrap_or_default()
        .into()
}

/// Takes `user:password@` out of every URL in a text.
pub fn without_credentials(text: &str) -> String {
    let mut parts = text.split("://");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| {
        let authority = part.split(['/', ' ', '\n']).next().unwrap_or_default();
        format!(
            "{all}://{}",
            &part[authority.rfind('@').map_or(0, |at| at + 1)..]
        )
    })
}
