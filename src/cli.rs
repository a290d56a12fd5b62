use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::client::{ClientArgs, ClientCommand, SomeRowsFailed};
use crate::restore::RestoreArgs;
use crate::server::{self, BadSettings, ServeArgs};
use crate::upgrade::UpgradeArgs;

const EXAMPLES: &str = "\
Examples:
  linkmill serve                                  Run everything on this machine
  linkmill shorten https://example.com/offer      Print one short URL
  linkmill shorten list.csv -o out.csv            Add a short URL to each row
  linkmill stats --campaign spring                See how a campaign did
  linkmill export --campaign spring --clicked     See who clicked

Exit status: 0 all done, 3 some rows failed, 1 anything else failed, 2 wrong usage.";

const UPGRADE_HELP: &str = "\
A data folder also upgrades itself when `linkmill serve` starts. A DynamoDB table needs this command,
once every process runs this version. docs/upgrading.md has the steps.

Example, with the variables of the cluster's processes:
  linkmill upgrade --store dynamodb";

/// A URL shortener built for bulk work.
#[derive(Parser)]
#[command(name = "linkmill", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    client: ClientArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Run the gateway, the worker and the notifier, or some of them
    Serve(Box<ServeArgs>),
    #[command(flatten)]
    Client(Box<ClientCommand>),
    /// Load a backup into an empty store, with no server running on it
    #[command(after_help = "Example:\n  linkmill restore linkmill.backup --data-dir new-data")]
    Restore(Box<RestoreArgs>),
    /// Bring a store that an older version wrote to this version's format
    #[command(after_help = UPGRADE_HELP)]
    Upgrade(Box<UpgradeArgs>),
    /// Print the API's OpenAPI file
    #[command(after_help = "Example:\n  linkmill openapi > openapi.json")]
    Openapi,
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  linkmill completions bash > ~/.local/share/bash-completion/completions/linkmill"
    )]
    Completions { shell: clap_complete::Shell },
}

/// An empty variable counts as unset. clap would take it for a value, and skip the default.
fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty =
        |arg: &clap::Arg| arg.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty());
    command
        .mut_args(|arg| if is_empty(&arg) { arg.env(None) } else { arg })
        .mut_subcommands(without_empty_variables)
}

impl Cli {
    /// Reads the flags and the variables. If they are wrong, it says why and ends the process.
    pub fn from_environment() -> Self {
        let matches = without_empty_variables(Self::command()).get_matches();
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    pub fn run(self) -> ExitCode {
        crate::install_tls_provider();
        let Err(error) = self.execute() else { return ExitCode::SUCCESS };
        // Whoever reads the output has seen enough, as `head` does.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("linkmill: {error:#}");
        ExitCode::from(match error {
            _ if error.is::<SomeRowsFailed>() => 3,
            _ if error.is::<BadSettings>() => 2,
            _ => 1,
        })
    }

    fn execute(self) -> Result<()> {
        let runtime = tokio::runtime::Runtime::new()?;
        let done = match self.command {
            Command::Serve(args) => runtime.block_on(server::serve(*args, &self.client.data_dir)),
            Command::Client(command) => runtime.block_on(command.run(&self.client)),
            Command::Restore(args) => runtime.block_on(args.run(&self.client.data_dir)),
            Command::Upgrade(args) => runtime.block_on(args.run(&self.client.data_dir)),
            Command::Openapi => Ok(writeln!(io::stdout(), "{}", linkmill_gateway::openapi_file())?),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "linkmill", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
        };
        // What is still running has had its time, such as a read of standard input.
        runtime.shutdown_background();
        done
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commands_and_their_flags_are_consistent() {
        Cli::command().debug_assert();
    }

    /// clap takes two arguments of one name for one, so a command's `url` would become the server's.
    #[test]
    fn no_command_has_an_argument_named_as_a_global_one() {
        let root = Cli::command();
        let globals =
            Vec::from_iter(root.get_arguments().filter(|arg| arg.is_global_set()).map(clap::Arg::get_id));
        assert!(globals.iter().any(|id| *id == "url"));
        let mut commands = Vec::from_iter(root.get_subcommands());
        while let Some(command) = commands.pop() {
            let twin = command.get_arguments().find(|arg| globals.contains(&arg.get_id()));
            assert_eq!(twin, None, "{command}");
            commands.extend(command.get_subcommands());
        }
    }
}
