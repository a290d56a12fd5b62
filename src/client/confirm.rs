//! Asking before something that cannot be undone.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};

use super::{ClientCommand, Resource, domains, jobs, links, operations, people, print, recipients, teams};

/// What the command would do, if that cannot be undone.
pub fn question(command: &ClientCommand) -> Option<String> {
    use ClientCommand as Client;
    Some(match command {
        Client::Campaigns(Resource { command: Some(teams::CampaignsCommand::Delete { name }) }) => {
            format!("Delete the campaign {name} and all its links")
        }
        Client::Links(Resource { command: Some(links::LinksCommand::Delete(link)) }) => {
            format!("Delete the link {}", link.link)
        }
        Client::Jobs(Resource { command: Some(jobs::JobsCommand::Delete { id }) }) => {
            format!("Erase the job {id} with its results")
        }
        Client::Domains(Resource { command: Some(domains::DomainsCommand::Remove { name }) }) => {
            format!("Remove the domain {name}, which stops all its links")
        }
        Client::Workspaces(Resource { command: Some(teams::WorkspacesCommand::Delete { name }) }) => {
            format!("Delete the workspace {name} with its API keys")
        }
        Client::Users(Resource { command: Some(people::UsersCommand::Remove { email, .. }) }) => {
            format!("Remove {email}")
        }
        Client::Keys(Resource { command: Some(teams::KeysCommand::Revoke { id, .. }) }) => {
            format!("Revoke the API key {id}")
        }
        Client::Webhooks(Resource { command: Some(operations::WebhooksCommand::Remove { id }) }) => {
            format!("Remove the endpoint {id} with its secret")
        }
        Client::Recipients(recipients::RecipientsCommand::Erase { references }) => {
            format!("Erase {}, and delete their links", references.join(", "))
        }
        _ => return None,
    })
}

/// A script is not asked, since nobody could answer.
pub async fn ask(question: &str) -> Result<()> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Ok(());
    }
    eprint!("{}? [y/N] ", print::plain(question));
    let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await?.transpose()?;
    ensure!(
        answer.is_some_and(|it| matches!(it.trim().to_lowercase().as_str(), "y" | "yes")),
        "nothing was changed"
    );
    Ok(())
}
