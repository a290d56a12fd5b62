//! The company's OpenID Connect provider: the code flow, with PKCE.

use std::error::Error;
use std::time::Duration;

use linkmill_model::people::Email;
use linkmill_model::{Secret, hex};
use openidconnect::core::{CoreAuthenticationFlow, CoreClient, CoreProviderMetadata, CoreUserInfoClaims};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndUserEmail, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
};

const TIMEOUT: Duration = Duration::from_secs(10);

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;
type DiscoveredClient = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub struct Provider {
    issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
    http: reqwest::Client,
}

/// One browser's way to the provider and back. Its secrets all follow from that browser's cookie, so any gateway
/// can finish what another began, and nothing is stored.
pub struct Attempt {
    pub state: String,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
    callback_url: String,
}

impl Attempt {
    pub fn of(cookie: &str, secret: &Secret, callback_url: String) -> Self {
        let derive = |purpose| hex(&secret.digest(purpose, cookie.as_bytes()));
        Self {
            state: derive("sign-in state"),
            nonce: Nonce::new(derive("sign-in nonce")),
            verifier: PkceCodeVerifier::new(derive("sign-in verifier")),
            callback_url,
        }
    }
}

fn if_verified(email: Option<&EndUserEmail>, is_verified: Option<bool>) -> Option<Email> {
    Email::parse(email.filter(|_| is_verified == Some(true))?).ok()
}

impl Provider {
    pub fn new(issuer: &str, client_id: &str, client_secret: Option<&str>) -> Result<Self> {
        let issuer = IssuerUrl::new(issuer.to_owned())?;
        let mut http =
            reqwest::Client::builder().timeout(TIMEOUT).redirect(reqwest::redirect::Policy::none());
        if issuer.url().host_str().is_some_and(crate::admin_host::is_loopback) {
            http = http.no_proxy();
        } else if issuer.url().scheme() != "https" {
            return Err("it must begin with https://".into());
        }
        Ok(Self {
            issuer,
            client_id: ClientId::new(client_id.to_owned()),
            client_secret: client_secret.map(|secret| ClientSecret::new(secret.to_owned())),
            http: http.build()?,
        })
    }

    /// The library has no client of its own for this version of reqwest.
    fn send(&self, request: HttpRequest) -> impl Future<Output = reqwest::Result<HttpResponse>> + use<> {
        let http = self.http.clone();
        async move {
            let response = http.execute(request.try_into()?).await?;
            let mut copy = HttpResponse::default();
            (*copy.status_mut(), *copy.headers_mut()) = (response.status(), response.headers().clone());
            *copy.body_mut() = response.bytes().await?.into();
            Ok(copy)
        }
    }

    /// It asks each time, so the provider's new keys are known at once, and a start does not depend on it.
    async fn discover(&self, attempt: &Attempt) -> Result<DiscoveredClient> {
        let send = |request| self.send(request);
        let metadata = CoreProviderMetadata::discover_async(self.issuer.clone(), &send).await?;
        let client =
            CoreClient::from_provider_metadata(metadata, self.client_id.clone(), self.client_secret.clone());
        Ok(client.set_redirect_uri(RedirectUrl::new(attempt.callback_url.clone())?))
    }

    /// Where the browser signs in.
    pub(crate) async fn url_for(&self, attempt: Attempt) -> Result<String> {
        let client = self.discover(&attempt).await?;
        let Attempt { state, nonce, verifier, .. } = attempt;
        let (url, ..) = client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, || CsrfToken::new(state), || nonce)
            .add_scope(Scope::new("email".into()))
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&verifier))
            .url();
        Ok(url.into())
    }

    /// `None` if the provider does not vouch for the person's address.
    pub(crate) async fn verified_email(&self, attempt: Attempt, code: String) -> Result<Option<Email>> {
        let (client, send) = (self.discover(&attempt).await?, |request| self.send(request));
        let exchange =
            client.exchange_code(AuthorizationCode::new(code))?.set_pkce_verifier(attempt.verifier);
        let tokens = exchange.request_async(&send).await?;
        let id_token = tokens.id_token().ok_or("the provider sent no ID token")?;
        let claims = id_token.claims(&client.id_token_verifier(), &attempt.nonce)?;
        if claims.email().is_some() && claims.email_verified().is_some() {
            return Ok(if_verified(claims.email(), claims.email_verified()));
        }
        // By the standard, the address need only be here.
        let ask = client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))?;
        let info: CoreUserInfoClaims = ask.request_async(&send).await?;
        Ok(if_verified(info.email(), info.email_verified()))
    }
}
