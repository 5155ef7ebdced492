#include "server/http/routes/login_page.h"

#include <fmt/core.h>

#include "base/html.h"

namespace assay::http {
namespace {

constexpr std::string_view kStyle = R"css(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1a1f29; --soft: #566072;
  --line: #cfd4dc; --accent: #2457c5; --on-accent: #fff; --alarm: #b3261e }
@media (prefers-color-scheme: dark) { :root { --page: #111419; --card: #1a1f27; --ink: #e8ebf0;
  --soft: #a3acba; --line: #3a4250; --accent: #8ab0ff; --on-accent: #111419; --alarm: #ff9a91 } }
* { box-sizing: border-box }
body { margin: 0; min-height: 100vh; display: grid; place-items: center; padding: 16px;
  background: var(--page); color: var(--ink); font: 16px/1.5 system-ui, sans-serif }
main { width: 100%; max-width: 420px; padding: 32px; background: var(--card);
  border: 1px solid var(--line); border-radius: 12px; overflow-wrap: anywhere }
h1 { margin: 0 0 12px; font-size: 22px }
p { margin: 0 0 12px; color: var(--soft) }
strong { color: var(--ink); unicode-bidi: isolate }
[role=alert] { color: var(--alarm); font-weight: 600 }
label { display: block; margin-top: 14px; font-size: 14px; font-weight: 600 }
input, button { width: 100%; margin-top: 4px; padding: 10px 12px; font: inherit; font-size: 16px;
  color: inherit; background: none; border: 1px solid var(--line); border-radius: 8px }
input { font-weight: 400 }
button { margin-top: 10px; cursor: pointer }
button.main { margin-top: 22px; font-weight: 600; color: var(--on-accent); background: var(--accent);
  border-color: var(--accent) }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px })css";

Reply page(int status, std::string_view title, std::string_view body) {
  return {
      status,
      "text/html; charset=utf-8",
      fmt::format(R"(<!doctype html><html lang="en"><head><meta charset="utf-8">)"
                  R"(<meta name="viewport" content="width=device-width, initial-scale=1">)"
                  R"(<link rel="icon" href="data:,"><title>{0}</title><style>{1}</style></head>)"
                  "<body><main><h1>{0}</h1>{2}</main></body></html>\n",
                  title, kStyle, body),
      {{"Content-Security-Policy",
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
        "frame-ancestors 'none'"},
       // With no-referrer, a browser would post the form with the origin "null".
       {"Referrer-Policy", "same-origin"}}};
}

}  // namespace

Reply login_page(int status, const LoginForm& form) {
  std::string body = fmt::format(
      "<p><strong>{}</strong>{} asks to read data in your name.</p>",
      escaped(form.client_name.empty() ? "An unnamed program" : form.client_name),
      form.client_host.empty() ? "" : " from <strong>" + escaped(form.client_host) + "</strong>");
  body += fmt::format(
      "<p>Access goes to <strong>{}</strong>{}. Go on only if you started this yourself.</p>",
      escaped(form.redirect_host),
      form.redirects_to_own_computer ? ", a program on your own computer" : "");
  if (!form.problem.empty())
    body += fmt::format(R"(<p role="alert">{}</p>)", escaped(form.problem));
  body += fmt::format(
      R"(<form method="post" action="/login"><input type="hidden" name="txn" value="{}">)"
      R"(<label>Email<input name="email" value="{}" inputmode="email" autocomplete="username" )"
      R"(autocapitalize="none" spellcheck="false" required{}></label>)"
      R"(<label>Password<input name="password" type="password" autocomplete="current-password" required{}></label>)"
      R"(<button class="main" type="submit">Sign in and allow</button>)"
      R"(<button name="deny" value="1" formnovalidate>Cancel</button></form>)",
      escaped(form.transaction), escaped(form.email), form.email.empty() ? " autofocus" : "",
      form.email.empty() ? "" : " autofocus");
  return page(status, "Sign in to assay", body);
}

Reply sign_in_page(int status, const SignInForm& form) {
  std::string body = "<p>Reports, dashboards and the data behind them.</p>";
  if (!form.problem.empty())
    body += fmt::format(R"(<p role="alert">{}</p>)", escaped(form.problem));
  const auto add_form = [&](const std::string& fields, const char* button) {
    body += fmt::format(
        R"(<form method="post" action="/signin"><input type="hidden" name="next" value="{}">{}{}</form>)",
        escaped(form.next), fields, button);
  };
  constexpr const char* kMain = R"(<button class="main">Sign in</button>)";
  if (form.offers_passwords)
    add_form(
        fmt::format(
            R"(<label>Email<input name="email" value="{}" inputmode="email" autocomplete="username" autocapitalize="none" required></label>)"
            R"(<label>Password<input name="password" type="password" autocomplete="current-password" required></label>)",
            escaped(form.email)),
        kMain);
  add_form(
      R"(<label>Access token<input name="token" type="password" autocomplete="off" required></label>)",
      form.offers_passwords ? "<button>Use the token</button>" : kMain);
  return page(status, "Sign in to assay", body);
}

Reply dead_end_page(std::string_view cause) {
  return page(
      400, "This sign-in cannot go on",
      fmt::format(R"(<p role="alert">{}</p><p>Go back to your assistant, and connect again.</p>)",
                  escaped(cause)));
}

}  // namespace assay::http
