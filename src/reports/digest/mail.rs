//! Mails the digest.

use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use chrono::NaiveTime;
use lettre::message::{Mailbox, Mailboxes, MultiPart, header};
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};

use crate::settings;
use crate::wire::Digest;

const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Mailer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
    to: Mailboxes,
    /// When yesterday's digest goes out.
    pub at: NaiveTime,
}

impl Mailer {
    /// `None` if mail is not set up.
    pub fn new(settings: &settings::Digest) -> anyhow::Result<Option<Self>> {
        let (url, from, to) = match (&settings.smtp_url, &settings.from, &settings.to) {
            (Some(url), Some(from), Some(to)) => (url, from, to),
            (None, None, None) => return Ok(None),
            _ => bail!("to mail the digest, set all of digest.smtp_url, digest.from and digest.to"),
        };
        let transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(url)
            .map_err(|_| anyhow!("digest.smtp_url must look like smtps://USER:PASSWORD@HOST or smtp://HOST:587?tls=required"))?;
        Ok(Some(Self {
            transport: transport.build(),
            from: from.parse().context("digest.from is not a mail address")?,
            to: to.parse().context("digest.to is not a comma-separated list of mail addresses")?,
            at: NaiveTime::parse_from_str(&settings.at, "%H:%M")
                .context("digest.at must be a time such as 07:00")?,
        }))
    }

    /// Returns false for a day with no sessions, which is not sent.
    pub async fn send(&self, digest: &Digest) -> anyhow::Result<bool> {
        if digest.session_count == 0 {
            return Ok(false);
        }
        let message = Message::builder()
            .from(self.from.clone())
            .mailbox(header::To::from(self.to.clone()))
            .message_id(None)
            .subject(digest.text.lines().next().unwrap_or_default())
            .multipart(MultiPart::alternative_plain_html(
                digest.text.clone(),
                digest.html.clone(),
            ))?;
        let sent = tokio::time::timeout(TIMEOUT, self.transport.send(message))
            .await
            .context("the mail server did not answer in time")?;
        sent.context("the mail server did not take the digest")?;
        Ok(true)
    }
}
