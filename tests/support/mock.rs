//! An HTTP server on loopback, for the other side of a protocol.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

pub struct Request {
    pub method: String,
    pub path: String,
    /// By their names in lower case.
    headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

#[derive(Clone)]
pub struct Reply {
    /// None closes the connection without a reply.
    status: Option<u16>,
    /// Whole lines, each with its end.
    headers: String,
    body: Vec<u8>,
}

impl Reply {
    pub fn status(status: u16) -> Reply {
        Reply {
            status: Some(status),
            ..Reply::hang_up()
        }
    }

    pub fn hang_up() -> Reply {
        Reply {
            status: None,
            headers: String::new(),
            body: Vec::new(),
        }
    }

    pub fn header(mut self, name: &str, value: &str) -> Reply {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Reply {
        self.body = body.into();
        self
    }
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

/// Gives the server's URL, which `answer` gets too.
pub fn serve(mut answer: impl FnMut(&str, Request) -> Reply + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let own = url.clone();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            exchange(&mut stream.unwrap(), |request| answer(&own, request)).ok();
        }
    });
    url
}

pub fn serve_tls(
    certificate: &Path,
    key: &Path,
    mut answer: impl FnMut(&str, Request) -> Reply + Send + 'static,
) -> String {
    let chain = vec![CertificateDer::from_pem_file(certificate).unwrap()];
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_file(key).unwrap())
        .unwrap();
    let config = Arc::new(config);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let own = url.clone();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let connection = rustls::ServerConnection::new(config.clone()).unwrap();
            let mut stream = rustls::StreamOwned::new(connection, stream.unwrap());
            if exchange(&mut stream, |request| answer(&own, request)).is_ok() {
                stream.conn.send_close_notify();
                stream.flush().ok();
            }
        }
    });
    url
}

fn exchange(
    stream: &mut (impl Read + Write),
    answer: impl FnOnce(Request) -> Reply,
) -> io::Result<()> {
    let reply = answer(read_request(stream)?);
    let Some(status) = reply.status else {
        return Ok(());
    };
    let mut bytes = format!("HTTP/1.0 {status} -\r\n{}\r\n", reply.headers).into_bytes();
    bytes.extend(reply.body);
    stream.write_all(&bytes)
}

fn read_request(stream: &mut impl Read) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines();
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let mut headers = HashMap::new();
    for line in lines {
        let line = line?;
        let Some((name, value)) = line.split_once(": ") else {
            break;
        };
        headers.insert(name.to_lowercase(), value.to_owned());
    }
    let length = headers
        .get("content-length")
        .map_or(0, |length| length.parse().unwrap());
    let mut body = vec![0; length];
    reader.read_exact(&mut body)?;
    let mut words = first.split(' ');
    let method = words.next().unwrap().to_owned();
    let path = words.next().unwrap().to_owned();
    Ok(Request {
        method,
        path,
        headers,
        body,
    })
}
