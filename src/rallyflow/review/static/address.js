// Take the token out of the address bar, where others could see it or be sent it. The cookie holds it from here on.

if (new URLSearchParams(location.search).has("token")) history.replaceState(null, "", location.pathname);
