//! `heft completions` and `heft man`, which are made from the same definitions as `--help`.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Command};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

const COMPLETION_EXAMPLES: &str = "Examples:
  source <(heft completions bash)
  heft completions zsh > ~/.zfunc/_heft
  heft completions fish > ~/.config/fish/completions/heft.fish";

const MAN_EXAMPLES: &str = "Examples:
  heft man ~/.local/share/man/man1 && man heft-record";

/// Print a script that completes heft's commands and options in a shell
#[derive(Args)]
#[command(after_help = COMPLETION_EXAMPLES)]
pub struct Completions {
    /// The shell that will read it
    shell: Shell,
}

/// Write a man page for heft and for each of its commands
#[derive(Args)]
#[command(after_help = MAN_EXAMPLES)]
pub struct ManPages {
    /// Where to put them
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

impl Completions {
    pub fn print(self, mut heft: Command) -> Result<()> {
        // The generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut heft, "heft", &mut script);
        io::stdout().write_all(&script).context("cannot write the script")
    }
}

impl ManPages {
    pub fn write(self, heft: Command) -> Result<()> {
        let mut heft = heft.disable_help_subcommand(true);
        heft.build();
        fs::create_dir_all(&self.directory).with_context(|| format!("cannot make {}", self.directory.display()))?;
        for command in heft.get_subcommands().chain([&heft]) {
            let path = self.directory.join(Man::new(command.clone()).get_filename());
            fs::write(&path, page(command)?).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}

fn page(command: &Command) -> io::Result<Vec<u8>> {
    // Left to clap_mangen, the examples would be filled like a paragraph.
    let without_examples = Man::new(command.clone().after_help(None::<&str>));
    let mut page = Vec::new();
    without_examples.date("\"\"").source(concat!("heft ", env!("CARGO_PKG_VERSION"))).render(&mut page)?;
    let (mut roff, examples) = (Roff::new(), command.get_after_help().map(ToString::to_string).unwrap_or_default());
    roff.control("SH", ["EXAMPLES"]);
    for line in examples.trim_start_matches("Examples:\n").lines() {
        roff.control(if line.starts_with(' ') { "nf" } else { "fi" }, []).text([roman(line)]);
    }
    roff.to_writer(&mut page)?;
    Ok(page)
}
