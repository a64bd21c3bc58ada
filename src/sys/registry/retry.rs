//! When to ask a registry again. Each request of a publish or a fetch is safe to repeat.

use std::io::ErrorKind;
use std::time::{Duration, SystemTime};

const MOST_TRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Too many requests, or a server that is briefly out of order.
pub fn is_transient_status(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502 | 503 | 504)
}

/// A connection that broke. One that is refused, or cannot be trusted, would be so again.
pub fn is_transient_error(error: &ureq::Error) -> bool {
    let ureq::Error::Io(error) = error else {
        return false;
    };
    matches!(
        error.kind(),
        ErrorKind::ConnectionReset
            | ErrorKind::ConnectionAborted
            | ErrorKind::BrokenPipe
            | ErrorKind::UnexpectedEof
    )
}

/// How long to wait after so many tries, or `None` to give up. `retry_after` is the header, in seconds or as a date.
pub fn pause(tries: u32, retry_after: &str, now: SystemTime) -> Option<Duration> {
    if tries >= MOST_TRIES {
        return None;
    }
    let asked = if let Ok(seconds) = retry_after.trim().parse() {
        Duration::from_secs(seconds)
    } else if let Ok(date) = httpdate::parse_http_date(retry_after) {
        date.duration_since(now).unwrap_or_default()
    } else {
        FIRST_PAUSE * 2u32.pow(tries - 1)
    };
    if asked > LONGEST_PAUSE {
        return None;
    }
    Some(asked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_what_the_server_asks_for_within_bounds() {
        let now = httpdate::parse_http_date("Fri, 02 Jan 2026 00:00:00 GMT").unwrap();
        let cases = [
            (1, "", Some(250)),
            (4, "soon", Some(2000)),
            (5, "1", None),
            (1, "3", Some(3000)),
            (1, "3600", None),
            (1, "Fri, 02 Jan 2026 00:00:07 GMT", Some(7000)),
            (1, "Thu, 01 Jan 2026 00:00:00 GMT", Some(0)),
        ];
        for (tries, header, milliseconds) in cases {
            assert_eq!(
                pause(tries, header, now),
                milliseconds.map(Duration::from_millis),
                "{tries} {header}"
            );
        }
    }
}
