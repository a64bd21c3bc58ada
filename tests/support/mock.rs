//! An HTTP server on loopback, for the other side of a protocol.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

pub struct Request {
    pub method: String,
    pub path: String,
    pub authorization: String,
    pub body: Vec<u8>,
}

/// `answer` gets the server's own URL too, and gives the status with any further header lines, and the body.
pub fn serve(mut answer: impl FnMut(&str, Request) -> (String, Vec<u8>) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let own = url.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(|stream| BufReader::new(stream.unwrap())) {
            let head: Vec<String> =
                stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let header = |name: &str| {
                head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap_or_default()
            };
            let mut body = vec![0; header("content-length").parse().unwrap_or(0)];
            stream.read_exact(&mut body).unwrap();
            let [method, path] = [0, 1].map(|word| head[0].split(' ').nth(word).unwrap().into());
            let (status, reply) =
                answer(&own, Request { method, path, authorization: header("authorization").into(), body });
            stream.get_mut().write_all(&[format!("HTTP/1.0 {status}\r\n\r\n").as_bytes(), &reply].concat()).unwrap();
        }
    });
    url
}
