use std::path::PathBuf;

use clap::Args;

pub const DEFAULT_DATA_DIR: &str = "./linkmill-data";

#[derive(Args)]
#[command(about = None, long_about = None, next_help_heading = "For every command")]
pub struct ClientArgs {
    /// The folder of the embedded store and the generated secrets
    #[arg(long, global = true, env = "LINKMILL_DATA_DIR", default_value = DEFAULT_DATA_DIR, value_name = "DIR")]
    pub data_dir: PathBuf,
    /// The server to talk to [default: the one that uses the data folder]
    #[arg(long, global = true, env = "LINKMILL_URL")]
    pub(super) url: Option<String>,
    /// The key to talk to it with [default: for the data folder's own server, its admin key]
    #[arg(long, global = true, env = "LINKMILL_API_KEY", hide_env_values = true, value_name = "KEY")]
    pub(super) api_key: Option<String>,
    /// The workspace in which the admin key acts [default: default]
    #[arg(long, global = true, env = "LINKMILL_IN_WORKSPACE", value_name = "NAME")]
    pub(super) in_workspace: Option<String>,
    /// On a terminal, do not ask before deleting something
    #[arg(short, long, global = true)]
    pub(super) yes: bool,
    /// Print the server's answers as JSON
    #[arg(long, global = true)]
    pub(super) json: bool,
}
