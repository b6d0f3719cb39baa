//! Sending a table as it is written, since it may have millions of rows.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use tokio::sync::mpsc;

use crate::failure::Failure;
use crate::{App, api};

const CHUNK_BYTES: usize = 64 << 10;
/// Writing waits for a slow browser once this many chunks are unsent, which bounds memory.
const QUEUED_CHUNKS: usize = 4;

#[derive(Deserialize)]
pub struct Link {
    /// As JSON.
    question: String,
}

struct ChunkWriter(mpsc::Sender<Result<Vec<u8>, Failure>>);

impl Write for ChunkWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.blocking_send(Ok(bytes.into())).map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub async fn send(
    State(app): State<Arc<App>>,
    Path(name): Path<String>,
    Query(link): Query<Link>,
) -> Result<impl IntoResponse, Failure> {
    let (sender, mut receiver) = mpsc::channel(QUEUED_CHUNKS);
    let disposition = format!("attachment; filename=\"heft-{name}.csv\"");
    tokio::task::spawn_blocking(move || {
        let mut output = BufWriter::with_capacity(CHUNK_BYTES, ChunkWriter(sender.clone()));
        if let Err(failure) = api::write_csv(&app, &name, link.question.as_bytes(), &mut output) {
            _ = sender.blocking_send(Err(failure));
        }
    });
    // A later failure breaks the connection, so the browser does not take half a table for a whole one.
    let first = receiver.recv().await.unwrap_or(Ok(Vec::new()))?;
    let chunks = stream::iter([Ok(first)]).chain(stream::poll_fn(move |context| receiver.poll_recv(context)));
    let body = Body::from_stream(chunks.map(|chunk| chunk.map_err(|failure| failure.message)));
    Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8".into()), (CONTENT_DISPOSITION, disposition)], body))
}
