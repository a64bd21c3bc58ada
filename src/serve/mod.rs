//! A Metacontroller sync hook over HTTP, with bounds on bodies, time and concurrency.

mod lists;
mod protection;
mod results;
mod room;
mod runs;
mod scheduler;
mod service;
mod status;
mod stream;
mod sync;
mod unwritten;
mod updates;

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

pub use service::Service;

use self::results::{CROWDED, Results};
use self::room::{Room, Share, acquire};
use self::scheduler::Scheduler;
use self::stream::TimedStream;
use crate::metacontroller::ANSWER_TIMEOUT;
use crate::problem::Problem;
use crate::sys::process::interrupt::Interrupt;
use crate::text::shorten;
use crate::value::{MAX_VALUES, value};

const MOST_BODY_BYTES: usize = 8 << 20;
const MOST_CONNECTIONS: usize = 512;
const MOST_WAITING_BYTES: usize = 64 << 20;
/// As values, a body may take many times its size.
const MOST_EXPANDING_BYTES: usize = MOST_BODY_BYTES;
const MOST_UNSENT_BYTES: usize = 64 << 20;
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(10);
const STOP_TIMEOUT: Duration = Duration::from_secs(20);
/// How long the rest of a body that is too large is read and thrown away.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);
const ACCEPT_RETRY_PAUSE: Duration = Duration::from_millis(50);

struct Server {
    service: Service,
    scheduler: Arc<Scheduler>,
    /// For requests that are being read, or wait for their turn.
    waiting: Room,
    expanding: Room,
    results: Results,
    /// For replies that their clients have yet to take.
    unsent: Room,
    log: fn(&str),
}

struct Answer {
    status: StatusCode,
    body: Bytes,
    /// What to say in the log.
    note: String,
}

/// A reply that holds its share of the memory until it has been sent.
struct Unsent {
    text: String,
    _share: Share,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        self.text.as_bytes()
    }
}

/// A connection, and its place among the `MOST_CONNECTIONS`.
struct Client {
    stream: TcpStream,
    permit: OwnedSemaphorePermit,
}

/// Serves until SIGTERM or SIGINT, and then finishes the requests under way.
pub fn listen(
    service: Service,
    address: &str,
    stack_bytes: usize,
    log: fn(&str),
) -> Result<(), Problem> {
    let scheduler = Arc::new(Scheduler::new(rayon::current_num_threads().clamp(2, 8)));
    let threads = scheduler.threads();
    let server = Arc::new(Server {
        service,
        scheduler,
        waiting: Room::new(MOST_WAITING_BYTES),
        expanding: Room::new(MOST_EXPANDING_BYTES),
        results: Results::new(),
        unsent: Room::new(MOST_UNSENT_BYTES),
        log,
    });
    let failed = |error| Problem::io("listen on", address, &error);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(threads)
        .thread_stack_size(stack_bytes)
        .build()
        .map_err(failed)?;
    let outcome = runtime.block_on(serve(server, address)).map_err(failed);
    runtime.shutdown_timeout(Duration::from_secs(1));
    crate::sys::process::end_programs();
    outcome
}

async fn serve(server: Arc<Server>, address: &str) -> io::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let listener = match address.strip_prefix(':') {
        Some(port) => TcpListener::bind(format!("0.0.0.0:{port}")).await?,
        None => TcpListener::bind(address).await?,
    };
    (server.log)(&format!(
        "Serving `{}` at http://{}/sync",
        server.service.definitions.environment.name,
        listener.local_addr()?
    ));
    let graceful = GracefulShutdown::new();
    let connections = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    loop {
        let accepted = tokio::select! {
            accepted = accept(&listener, &connections) => accepted,
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
        };
        match accepted {
            Ok(client) => spawn_connection(server.clone(), client, &graceful),
            // Most likely there are no file descriptors to spare just now.
            Err(_) => sleep(ACCEPT_RETRY_PAUSE).await,
        }
    }
    drop(listener);
    timeout(STOP_TIMEOUT, graceful.shutdown()).await.ok();
    (server.log)("Stopped");
    Ok(())
}

async fn accept(listener: &TcpListener, connections: &Arc<Semaphore>) -> io::Result<Client> {
    let permit = acquire(connections, 1).await;
    let (stream, _) = listener.accept().await?;
    Ok(Client { stream, permit })
}

fn spawn_connection(server: Arc<Server>, client: Client, graceful: &GracefulShutdown) {
    let Client { stream, permit } = client;
    stream.set_nodelay(true).ok();
    let stream = TimedStream::new(stream, WRITE_TIMEOUT);
    let service = service_fn(move |request| respond(server.clone(), request));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(READ_TIMEOUT)
        .serve_connection(TokioIo::new(stream), service);
    let connection = graceful.watch(connection);
    tokio::spawn(async move {
        connection.await.ok();
        drop(permit);
    });
}

/// Answers a request, and logs it.
async fn respond(
    server: Arc<Server>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let started = Instant::now();
    let method = request.method().clone();
    let path = shorten(request.uri().path(), 80);
    let Answer { status, body, note } = route(&server, request).await;
    let milliseconds = started.elapsed().as_secs_f64() * 1e3;
    let line = format!(
        "{method} {path} {} {milliseconds:.1}ms {note}",
        status.as_u16()
    );
    (server.log)(line.trim_end());
    let response = Response::builder()
        .status(status)
        .header("content-type", "application/json")
        .body(Full::from(body));
    Ok(response.expect("a valid header"))
}

async fn route(server: &Arc<Server>, request: Request<Incoming>) -> Answer {
    const USAGE: &str = "use POST /sync or GET /healthz";
    match (request.method(), request.uri().path()) {
        (&Method::GET | &Method::HEAD, "/healthz") if server.scheduler.is_stalled() => refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            "every thread is busy with a request that cannot be cancelled",
        ),
        (&Method::GET | &Method::HEAD, "/healthz") => Answer {
            status: StatusCode::OK,
            body: r#"{"status":"ok"}"#.into(),
            note: String::new(),
        },
        (&Method::POST, "/sync") => {
            match timeout(ANSWER_TIMEOUT, answer_sync(server, request.into_body())).await {
                Ok(answer) => answer,
                Err(_) => refusal(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "no answer within the limit of 35 s",
                ),
            }
        }
        (_, "/sync" | "/healthz") => refusal(StatusCode::METHOD_NOT_ALLOWED, USAGE),
        _ => refusal(StatusCode::NOT_FOUND, USAGE),
    }
}

async fn answer_sync(server: &Arc<Server>, body: Incoming) -> Answer {
    if body.size_hint().lower() > MOST_BODY_BYTES as u64 {
        // A client that is still sending would see a reset rather than the answer.
        timeout(DRAIN_TIMEOUT, drain(body)).await.ok();
        return too_large();
    }
    // A chunked body does not say how large it is.
    let size = body.size_hint().exact();
    let size = size.map_or(MOST_BODY_BYTES, |size| size as usize);
    let _waiting = server.waiting.enter(size).await;
    match read_body(body).await {
        Ok(request) => answer_on_thread(server, request).await,
        Err(refusal) => refusal,
    }
}

async fn drain(mut body: Incoming) {
    while let Some(Ok(_)) = body.frame().await {}
}

async fn read_body(body: Incoming) -> Result<Bytes, Answer> {
    match timeout(READ_TIMEOUT, Limited::new(body, MOST_BODY_BYTES).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(_)) => Err(refusal(
            StatusCode::BAD_REQUEST,
            "the request was cut short",
        )),
        Err(_) => Err(refusal(
            StatusCode::REQUEST_TIMEOUT,
            "the request did not arrive within the limit of 10 s",
        )),
    }
}

async fn answer_on_thread(server: &Arc<Server>, request: Bytes) -> Answer {
    let expanding = server.expanding.enter(request.len()).await;
    let its_server = server.clone();
    let work = move |interrupt: &Interrupt| {
        // The work may outlast the request, so it is the work that holds the share.
        let _expanding = expanding;
        expand(&its_server, &request, interrupt)
    };
    match server.scheduler.start(work).await.finish().await {
        Ok(answer) => answer,
        Err(_panic) => refusal(StatusCode::INTERNAL_SERVER_ERROR, "beget has a bug"),
    }
}

fn expand(server: &Server, request: &[u8], interrupt: &Interrupt) -> Answer {
    if most_values_in(request) > MAX_VALUES {
        return refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            "the request is over the limit of 2 million values",
        );
    }
    let reservation = server.results.reservation();
    let answer = match sync::answer(&server.service, request, &|bytes| reservation.add(bytes)) {
        Ok(answer) => answer,
        Err(reason) => return refusal(StatusCode::BAD_REQUEST, &reason),
    };
    // Its errors may be the interrupt's doing, and so say nothing of the parent.
    if interrupt.is_raised() && answer.has_errors {
        // There may be no client any more, and so no other line in the log.
        (server.log)(&format!("Cancelled the generator of {}", answer.parent));
        return refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            "too many requests are slow at once",
        );
    }
    if reservation.was_refused() {
        let reason = format!("{} must wait, as {CROWDED}", answer.parent);
        return refusal(StatusCode::SERVICE_UNAVAILABLE, &reason);
    }
    let response = match answer.response {
        Ok(response) => response,
        Err(harm) => return refusal(StatusCode::CONFLICT, &format!("{}: {harm}", answer.parent)),
    };
    let Some(share) = server.unsent.try_enter(response.len()) else {
        return refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            "too many large replies are unsent",
        );
    };
    Answer {
        status: StatusCode::OK,
        body: Bytes::from_owner(Unsent {
            text: response,
            _share: share,
        }),
        note: format!("{} {}", answer.parent, answer.summary),
    }
}

/// Strings count too, since a child's last applied form is JSON in an annotation.
fn most_values_in(json: &[u8]) -> usize {
    let starts_value = |byte: &&u8| matches!(byte, b',' | b'[' | b'{');
    json.iter().filter(starts_value).count()
}

/// Any answer but 200 makes Metacontroller leave the children alone and try again.
fn refusal(status: StatusCode, reason: &str) -> Answer {
    Answer {
        status,
        body: value!({"error": reason}).to_string().into(),
        note: reason.to_owned(),
    }
}

fn too_large() -> Answer {
    refusal(
        StatusCode::PAYLOAD_TOO_LARGE,
        "the request is over the limit of 8 MiB",
    )
}
