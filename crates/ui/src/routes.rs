//! What is served where. Every path starts with the token.

use std::io;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{get, post, put};
use axum::serve::ListenerExt;
use axum::{Router, middleware};

use crate::failure::Failure;
use crate::{App, api, download, guard, upload};

/// `cargo xtask web` builds these from `web/`.
const BUNDLE: [(&str, &str, &str); 4] = [
    ("", "text/html; charset=utf-8", include_str!("../bundle/index.html")),
    ("app.js", "text/javascript; charset=utf-8", include_str!("../bundle/app.js")),
    ("app.css", "text/css; charset=utf-8", include_str!("../bundle/app.css")),
    ("icon.svg", "image/svg+xml", include_str!("../bundle/icon.svg")),
];

pub async fn serve(listener: std::net::TcpListener, app: Arc<App>) -> io::Result<()> {
    let home = app.guard.home();
    let mut router = Router::new()
        .route(&format!("{home}api/{{name}}"), post(answer))
        .route(&format!("{home}csv/{{name}}"), get(download::send))
        .route(&format!("{home}upload"), put(upload::receive));
    for (name, content_type, content) in BUNDLE {
        router = router.route(&format!("{home}{name}"), get(([(CONTENT_TYPE, content_type)], content)));
    }
    let router = router
        .fallback(async || Failure::not_found("heft has no such page"))
        .layer(middleware::from_fn_with_state(app.clone(), guard::check))
        .with_state(app);
    let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| _ = stream.set_nodelay(true));
    axum::serve(listener, router).await
}

async fn answer(
    State(app): State<Arc<App>>,
    Path(name): Path<String>,
    question: Bytes,
) -> Result<impl IntoResponse, Failure> {
    let work = move || api::answer(&app, &name, &question);
    Ok(([(CONTENT_TYPE, "application/json")], tokio::task::spawn_blocking(work).await??))
}
