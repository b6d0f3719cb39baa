//! Calls of the functions that `--hook` names.
//!
//! Unlike an allocator's, the blocks that a pool takes from `malloc` meanwhile are recorded. Its pieces are cut from them.

use heft_wire::record::PatchKind;

use crate::arch::{CallSite, untagged};
use crate::hooks::jumps::recover_if_unwound;
use crate::recorder::client::Client;
use crate::recorder::sending::send;
use crate::thread::Thread;

/// Each argument is `None` if the function has no such.
#[inline(always)]
pub fn serve<C: Client>(
    size: Option<usize>,
    old: Option<usize>,
    arena: Option<usize>,
    site: &CallSite,
    original: impl FnOnce() -> usize,
) -> usize {
    recover_if_unwound::<C>();
    let (thread, arena) = (Thread::current(), untagged(arena.unwrap_or(0)));
    let report = |kind: PatchKind, word: u64| {
        if word != 0 && C::is_connected() {
            send::<C>(thread, |context| context.writer.write(kind, [word]));
        }
    };
    let Some(size) = size else {
        match old {
            Some(piece) => report(PatchKind::PieceFreed, untagged(piece)),
            None => report(PatchKind::ArenaEmptied, arena),
        }
        return original();
    };
    if thread.is_inside_pool(site) {
        return original();
    }
    let old = untagged(old.unwrap_or(0));
    report(PatchKind::PieceResizing, old);
    let piece = thread.enter_pool(site, original);
    // Asked for no bytes, a pool may free the piece and return null.
    if piece == 0 && size == 0 {
        report(PatchKind::PieceFreed, old);
    } else if (piece != 0 || old != 0) && C::is_connected() {
        let kind = if old == 0 { PatchKind::Piece } else { PatchKind::PieceResized };
        send::<C>(thread, |context| {
            context.send_stack(site);
            context.writer.write(kind, [untagged(piece), size as u64, arena]);
        });
    }
    piece
}
