//! Accepts connections, with the limits that axum's own loop lacks.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use futures::TryFutureExt;
use http::header::CONNECTION;
use http::{HeaderValue, StatusCode};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use crate::api::peer::Peer;
use crate::model::limits;

/// For requests under way when the server is told to stop.
const GRACE: Duration = Duration::from_secs(20);
/// For a client to finish sending a request that has been refused.
const LINGER: Duration = Duration::from_secs(10);

pub async fn serve(listener: TcpListener, router: Router, stop: CancellationToken) {
    let slots = Arc::new(Semaphore::new(limits::CONNECTIONS));
    let accepting = async {
        while let Ok(slot) = slots.clone().acquire_owned().await {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let connection = converse(stream, router.clone(), stop.clone());
                    tokio::spawn(async move { (connection.await, slot) });
                }
                // Out of descriptors, most likely; they come back as connections end.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    };
    stop.run_until_cancelled(accepting).await;
    drop(listener);
    let _ = tokio::time::timeout(GRACE, slots.acquire_many(limits::CONNECTIONS as u32)).await;
}

async fn converse(
    mut stream: TcpStream,
    router: Router,
    stop: CancellationToken,
) -> std::io::Result<()> {
    stream.set_nodelay(true)?;
    // A client that has stopped reading would keep its place among the exports for good.
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(&stream)
        .set_tcp_user_timeout(Some(Duration::from_secs(limits::BODY_SECONDS)))?;
    let peer = Peer::new(stream.peer_addr()?, stream.local_addr()?);
    let service = tower::service_fn(move |mut request: http::Request<Incoming>| {
        request.extensions_mut().insert(peer.clone());
        let has_body = !request.body().is_end_stream();
        router.clone().oneshot(request).map_ok(move |mut response| {
            // A refused body may be unread, and then the connection cannot be used again.
            if has_body && response.status() >= StatusCode::BAD_REQUEST {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
            response
        })
    });
    let mut connection = Box::pin(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(Duration::from_secs(limits::HEADER_SECONDS))
            .max_buf_size(limits::HEAD_BYTES)
            .serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(service)),
    );
    if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.as_mut().await;
    }
    drop(connection);
    stop.run_until_cancelled(tokio::time::timeout(LINGER, discard_input(stream))).await;
    Ok(())
}

/// Closing with input unread resets the connection, and a client that is still sending would see
/// that in place of the answer.
async fn discard_input(mut stream: TcpStream) -> std::io::Result<u64> {
    stream.shutdown().await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}
