"""What an operator's nginx already has: a site, PHP, passwords and TLS."""

import base64
import subprocess

from harness import Server, wait_until

SITE = {
    "html/index.html": "home",
    "html/about.html": "about us",
    "html/login": "the site's login",
    "html/style.css": "body {}",
}

PHP_SITE = {
    "html/index.php": '<?php echo "php $_SERVER[REQUEST_METHOD] '
                      '$_SERVER[REQUEST_URI] ", '
                      'file_get_contents("php://input");',
    "fastcgi.conf": """
        fastcgi_param SCRIPT_FILENAME $document_root$fastcgi_script_name;
        fastcgi_param REQUEST_METHOD $request_method;
        fastcgi_param REQUEST_URI $request_uri;
        fastcgi_param CONTENT_LENGTH $content_length;
        fastcgi_param REDIRECT_STATUS 200;
    """,
}

HTPASSWD = {"paste.htpasswd": "alice:{PLAIN}secret\nbob:{PLAIN}secret\n"}


def basic(name, password="secret"):
    token = base64.b64encode(f"{name}:{password}".encode()).decode()
    return {"Authorization": f"Basic {token}"}


def target_beside_site(nginx, path):
    """On a busy machine the site answers until the stores are in time."""
    return wait_until(lambda: nginx.get(path).headers["Location"])


class Php(Server):
    def command(self):
        return ["php-cgi", "-b", f"127.0.0.1:{self.port}"]


def certificate():
    """One file with a key and its certificate for 127.0.0.1."""
    return subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
         "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-", "-subj",
         "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"],
        check=True, capture_output=True).stdout


def curl(nginx, *arguments, data=None):
    """curl's output, trusting the tls.pem in nginx's directory."""
    return subprocess.run(
        ["curl", "-q", "-sS", "--noproxy", "*", "--max-time", "30",
         "--cacert", nginx.directory / "tls.pem", *arguments],
        input=data, check=True, stdout=subprocess.PIPE).stdout
