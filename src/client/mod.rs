//! The commands that talk to a running server.

/// Makes a resource's first page what it shows without a subcommand.
macro_rules! lists_by_default {
    ($($command:ty),*) => {$(
        impl Default for $command {
            fn default() -> Self {
                Self::List(Default::default())
            }
        }
    )*};
}

mod api;
mod args;
mod clicks;
mod confirm;
mod domains;
mod dry_run;
mod flags;
mod jobs;
mod link_flags;
mod links;
mod loopback;
mod move_clicks;
mod operations;
mod output;
mod people;
mod print;
mod recipients;
mod report;
mod stats;
mod submit;
mod teams;

use anyhow::Result;
use clap::{Args, Subcommand};
use linkmill_model::job::Mode;

use api::ApiClient;
pub use args::{ClientArgs, DEFAULT_DATA_DIR};
pub use jobs::SomeRowsFailed;

#[derive(Subcommand)]
pub enum ClientCommand {
    /// Give each row of a file its links and its message, or shorten one URL
    #[command(after_help = submit::SHORTEN_EXAMPLES)]
    Shorten(submit::SubmitArgs),
    /// Change existing links, from a file
    #[command(
        after_help = "Example, after correcting the URLs in a results file:\n  linkmill update out.csv -o updated.csv"
    )]
    Update(submit::SubmitArgs),
    /// Bring in the export of Bitly, Shlink, YOURLS, Dub, Rebrandly, Kutt, Sink or linkmill
    #[command(after_help = "Example:\n  linkmill import bitly.csv --campaign from-bitly -o imported.csv")]
    Import(submit::SubmitArgs),
    /// Write out links with their clicks
    #[command(after_help = "Example:\n  linkmill export --campaign spring --clicked -o who-clicked.csv")]
    Export(links::ExportArgs),
    /// Show the clicks of a link, a campaign or the workspace
    #[command(
        after_help = "Examples:\n  linkmill stats --link KkYE3m9\n  linkmill stats --campaign spring --interval hour --time-zone Europe/Berlin"
    )]
    Stats(stats::StatsArgs),
    /// Compare campaigns, the sides of an A/B test, labels, tags or links
    #[command(
        after_help = "Examples:\n  linkmill report --campaign spring --by variant\n  linkmill report --by tag --tag-prefix store: --from 2031-04-01"
    )]
    Report(stats::ReportArgs),
    /// Print single clicks as JSON Lines, follow them, or write them to a file
    #[command(
        after_help = "Examples:\n  linkmill clicks --follow --cursor-file clicks.cursor >> clicks.jsonl\n  linkmill clicks --campaign spring --from 2031-04-01 -o clicks.csv"
    )]
    Clicks(clicks::ClicksArgs),
    /// Send purchases and sign-ups, to be credited to clicks
    #[command(
        subcommand,
        after_help = "Examples:\n  linkmill conversions add order-1001 --ref c-17 --amount 4990 --currency EUR\n  linkmill conversions send orders.csv"
    )]
    Conversions(recipients::ConversionsCommand),
    /// Show or erase all that is known of a customer
    #[command(subcommand, after_help = "Example:\n  linkmill recipients show c-17")]
    Recipients(recipients::RecipientsCommand),
    /// List, follow, cancel and erase jobs, and fetch their results
    #[command(after_help = "Example:\n  linkmill jobs results ID --clicks -o who-clicked.csv")]
    Jobs(Resource<jobs::JobsCommand>),
    /// Find, make, edit, pause and delete single links
    #[command(
        after_help = "Examples:\n  linkmill links list --campaign spring --ref c-17\n  linkmill links edit KkYE3m9 --long-url https://example.com/new --clear expiresAt"
    )]
    Links(Resource<links::LinksCommand>),
    /// List, pause, expire and delete campaigns
    #[command(after_help = "Example:\n  linkmill campaigns pause spring")]
    Campaigns(Resource<teams::CampaignsCommand>),
    /// Invite people to the console, and change their roles
    #[command(
        after_help = "Examples:\n  linkmill users invite ann@example.com --role write\n  linkmill users invite --operator\n  linkmill users reset-password ann@example.com"
    )]
    Users(Resource<people::UsersCommand>),
    /// List and withdraw invitations
    Invitations(Resource<people::InvitationsCommand>),
    /// Show who did what, newest first
    #[command(after_help = "Example:\n  linkmill audit --actor ann@example.com --action link")]
    Audit(people::AuditArgs),
    /// List, make and revoke API keys
    #[command(after_help = "Example:\n  linkmill keys create CRM --scopes write --links-per-day 2000000")]
    Keys(Resource<teams::KeysCommand>),
    /// List, add and remove short domains
    #[command(after_help = "Example:\n  linkmill domains add go.example.org --workspace sales")]
    Domains(Resource<domains::DomainsCommand>),
    /// List, make and delete workspaces
    #[command(after_help = "Example:\n  linkmill workspaces create sales")]
    Workspaces(Resource<teams::WorkspacesCommand>),
    /// Manage webhook endpoints, and see their deliveries
    #[command(
        after_help = "Example:\n  linkmill webhooks add https://crm.example/hooks --events job.completed"
    )]
    Webhooks(Resource<operations::WebhooksCommand>),
    /// List, block and unblock destination hosts
    #[command(after_help = "Example:\n  linkmill blocklist add phishing.example")]
    Blocklist(Resource<operations::BlocklistCommand>),
    /// List and replay the messages that workers gave up on
    DeadLetters(Resource<operations::DeadLettersCommand>),
    /// Save everything stored, and the secret, from a running server
    #[command(
        after_help = "Examples:\n  linkmill backup linkmill.backup\n  linkmill backup --verify linkmill.backup"
    )]
    Backup(operations::BackupArgs),
    /// After a move, hand the clicks that are still in the old data folder to the new server
    #[command(
        after_help = "Example, with the old server stopped:\n  linkmill move-clicks linkmill-data --url https://go.example.com --api-key ADMIN_KEY"
    )]
    MoveClicks(move_clicks::MoveClicksArgs),
}

/// Without a subcommand, a resource is listed.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Resource<C: Subcommand> {
    #[command(subcommand)]
    command: Option<C>,
}

impl ClientCommand {
    pub async fn run(self, args: &ClientArgs) -> Result<()> {
        if let Self::Backup(operations::BackupArgs { verify: Some(file), .. }) = &self {
            return operations::verify_backup(file);
        }
        let api = &ApiClient::new(args)?;
        let work = async {
            if let Some(question) = confirm::question(&self).filter(|_| !args.yes) {
                confirm::ask(&question).await?;
            }
            match self {
                Self::Shorten(args) => args.run(api, Mode::Create).await,
                Self::Update(args) => args.run(api, Mode::Update).await,
                Self::Import(args) => args.run(api, Mode::Import).await,
                Self::Export(args) => args.run(api).await,
                Self::Stats(args) => args.run(api).await,
                Self::Report(args) => args.run(api).await,
                Self::Clicks(args) => args.run(api).await,
                Self::Conversions(command) => command.run(api).await,
                Self::Recipients(command) => command.run(api).await,
                Self::MoveClicks(args) => args.run(api).await,
                Self::Jobs(jobs) => jobs.command.unwrap_or_default().run(api).await,
                Self::Links(links) => links.command.unwrap_or_default().run(api).await,
                Self::Campaigns(campaigns) => campaigns.command.unwrap_or_default().run(api).await,
                Self::Users(users) => users.command.unwrap_or_default().run(api).await,
                Self::Invitations(links) => links.command.unwrap_or_default().run(api).await,
                Self::Audit(args) => args.run(api).await,
                Self::Keys(keys) => keys.command.unwrap_or_default().run(api).await,
                Self::Domains(domains) => domains.command.unwrap_or_default().run(api).await,
                Self::Workspaces(workspaces) => workspaces.command.unwrap_or_default().run(api).await,
                Self::Webhooks(webhooks) => webhooks.command.unwrap_or_default().run(api).await,
                Self::Blocklist(blocklist) => blocklist.command.unwrap_or_default().run(api).await,
                Self::DeadLetters(letters) => letters.command.unwrap_or_default().run(api).await,
                Self::Backup(args) => args.run(api).await,
            }
        };
        // Dropping the work deletes any file that is half written.
        let interrupted = crate::interrupted()?;
        let done = tokio::select! {
            done = work => done,
            () = interrupted => Err(anyhow::anyhow!("interrupted")),
        };
        match (done, api.advice.take()) {
            (Err(error), Some(advice)) if !error.is::<std::io::Error>() => {
                Err(anyhow::anyhow!("{error:#}\n{advice}"))
            }
            (done, _) => done,
        }
    }
}
