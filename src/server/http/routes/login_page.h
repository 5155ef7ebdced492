#pragma once

#include "server/http/message.h"

namespace assay::http {

struct LoginForm {
  std::string client_name;  // As the client calls itself.
  // The host of its metadata document, which vouches for that name. May be empty.
  std::string client_host;
  std::string redirect_host;
  bool redirects_to_own_computer = false;
  std::string transaction;
  std::string email;
  std::string problem;
};

Reply login_page(int status, const LoginForm& form);
// The state of the sign-in form for this server's own pages.
struct SignInForm {
  bool offers_passwords = false;
  std::string next;  // The path to go on to.
  std::string email;
  std::string problem;
};

Reply sign_in_page(int status, const SignInForm& form);
// The page for a sign-in that cannot go on.
Reply dead_end_page(std::string_view cause);

}  // namespace assay::http
