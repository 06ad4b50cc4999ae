//! Commands that are sent for every create.

use redis::{Arg, Cmd, Pipeline};

/// Enough for the longest of them, with a usual URL.
const ARGUMENTS: usize = 6;
const BYTES: usize = 256;

/// Like `Pipeline::cmd`, whose buffers start empty and are grown for nearly every argument.
pub fn add_command<'a>(pipeline: &'a mut Pipeline, name: &str) -> &'a mut Pipeline {
    pipeline.add_command(Cmd::with_capacity(ARGUMENTS, BYTES)).arg(name)
}

/// Roughly the memory that `pipeline` takes.
pub fn bytes(pipeline: &Pipeline) -> usize {
    let arguments = pipeline.cmd_iter().flat_map(Cmd::args_iter);
    let length =
        |argument: Arg<&[u8]>| if let Arg::Simple(bytes) = argument { bytes.len() } else { 0 };
    pipeline.len() * BYTES + arguments.map(length).sum::<usize>()
}
