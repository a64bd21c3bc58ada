//! A Metacontroller sync hook over HTTP, with bounds on bodies, time and concurrency.

mod sync;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::expand::Platform;
use crate::problem::Problem;
use crate::value::value;

const MOST_BODY_BYTES: usize = 8 << 20;
const MOST_CONNECTIONS: usize = 512;
/// Requests that are being read, or wait for a worker. Each may hold a whole body.
const MOST_IN_FLIGHT: usize = 64;
const READ_TIMEOUT: Duration = Duration::from_secs(10);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(35);
const STOP_TIMEOUT: Duration = Duration::from_secs(20);

struct Server {
    platform: Platform,
    in_flight: Semaphore,
    workers: Arc<Semaphore>,
    log: fn(&str),
}

/// Any answer but 200 makes Metacontroller leave the children alone and try again.
type Refusal = (StatusCode, String);

/// Serves until SIGTERM or SIGINT, and then finishes the requests under way.
pub fn listen(
    platform: Platform,
    address: &str,
    stack_bytes: usize,
    log: fn(&str),
) -> Result<(), Problem> {
    let workers = rayon::current_num_threads().clamp(2, 8);
    let server = Arc::new(Server {
        platform,
        in_flight: Semaphore::new(MOST_IN_FLIGHT),
        workers: Arc::new(Semaphore::new(workers)),
        log,
    });
    let failed = |error| Problem::io("listen on", address, &error);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(workers)
        .thread_stack_size(stack_bytes)
        .build()
        .map_err(failed)?;
    let outcome = runtime.block_on(accept(server, address)).map_err(failed);
    runtime.shutdown_timeout(Duration::from_secs(1));
    crate::sys::process::end_programs();
    outcome
}

async fn accept(server: Arc<Server>, address: &str) -> std::io::Result<()> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    let listener = TcpListener::bind(
        address
            .strip_prefix(':')
            .map_or(address.into(), |port| format!("0.0.0.0:{port}")),
    )
    .await?;
    (server.log)(&format!(
        "Serving `{}` at http://{}/sync",
        server.platform.environment.name,
        listener.local_addr()?
    ));
    let (graceful, connections) = (
        GracefulShutdown::new(),
        Arc::new(Semaphore::new(MOST_CONNECTIONS)),
    );
    loop {
        let next = async {
            (
                connections.clone().acquire_owned().await,
                listener.accept().await,
            )
        };
        let (permit, accepted) = tokio::select! {
            next = next => next,
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
        };
        // Most likely there are no file descriptors to spare just now.
        let Ok((stream, _)) = accepted else {
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        stream.set_nodelay(true).ok();
        let server = server.clone();
        let service = service_fn(move |request| respond(server.clone(), request));
        let connection = graceful.watch(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(READ_TIMEOUT)
                .serve_connection(TokioIo::new(stream), service),
        );
        tokio::spawn(async move { (connection.await.ok(), drop(permit)) });
    }
    drop(listener);
    timeout(STOP_TIMEOUT, graceful.shutdown()).await.ok();
    (server.log)("Stopped");
    Ok(())
}

async fn respond(
    server: Arc<Server>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let (started, method, path) = (
        Instant::now(),
        request.method().clone(),
        crate::text::shorten(request.uri().path(), 80),
    );
    let outcome = match (&method, path.as_str()) {
        (&Method::GET | &Method::HEAD, "/healthz") => {
            Ok((r#"{"status":"ok"}"#.into(), String::new()))
        }
        (&Method::POST, "/sync") => timeout(ANSWER_TIMEOUT, answer(&server, request.into_body()))
            .await
            .unwrap_or(Err((
                StatusCode::SERVICE_UNAVAILABLE,
                "no answer within the limit of 35 s".into(),
            ))),
        (_, "/sync" | "/healthz") => Err((
            StatusCode::METHOD_NOT_ALLOWED,
            "use POST /sync or GET /healthz".into(),
        )),
        _ => Err((
            StatusCode::NOT_FOUND,
            "use POST /sync or GET /healthz".into(),
        )),
    };
    let (status, body, note) = outcome.map_or_else(
        |(status, why)| (status, value!({"error": why}).to_string(), why),
        |(body, note)| (StatusCode::OK, body, note),
    );
    (server.log)(
        format!(
            "{method} {path} {} {:.1}ms {note}",
            status.as_u16(),
            started.elapsed().as_secs_f64() * 1e3
        )
        .trim_end(),
    );
    Ok(Response::builder()
        .status(status)
        .header("content-type", "application/json")
        .body(Full::from(body))
        .expect("a valid header"))
}

/// The reply, and what to say in the log.
async fn answer(server: &Arc<Server>, body: Incoming) -> Result<(String, String), Refusal> {
    let too_large = || {
        (
            StatusCode::PAYLOAD_TOO_LARGE,
            "the request is over the limit of 8 MiB".to_owned(),
        )
    };
    if body.size_hint().lower() > MOST_BODY_BYTES as u64 {
        // A client that is still sending would see a reset rather than the answer.
        let mut body = body;
        timeout(Duration::from_secs(2), async {
            while let Some(Ok(_)) = body.frame().await {}
        })
        .await
        .ok();
        return Err(too_large());
    }
    let _place = server.in_flight.acquire().await;
    let bytes = match timeout(READ_TIMEOUT, Limited::new(body, MOST_BODY_BYTES).collect()).await {
        Ok(Ok(collected)) => collected.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(too_large()),
        Ok(Err(_)) => return Err((StatusCode::BAD_REQUEST, "the request was cut short".into())),
        Err(_) => {
            return Err((
                StatusCode::REQUEST_TIMEOUT,
                "the request did not arrive within the limit of 10 s".into(),
            ));
        }
    };
    let (worker, server) = (server.workers.clone().acquire_owned().await, server.clone());
    let answered = tokio::task::spawn_blocking(move || {
        (sync::answer(&server.platform, &bytes), drop(worker)).0
    })
    .await;
    answered
        .map_err(|_| {
            (
                StatusCode::INTERNAL_SERVER_ERROR,
                "beget has a bug".to_owned(),
            )
        })?
        .map_err(|why| (StatusCode::BAD_REQUEST, why))
}
