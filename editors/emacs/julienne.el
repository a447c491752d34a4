;;; julienne.el --- Use Julienne for Julia with Eglot  -*- lexical-binding: t -*-

(with-eval-after-load 'eglot
  (add-to-list 'eglot-server-programs
               '((julia-mode julia-ts-mode) "julienne" "lsp")))

(add-hook 'julia-mode-hook #'eglot-ensure)
(add-hook 'julia-ts-mode-hook #'eglot-ensure)

(provide 'julienne)
;;; julienne.el ends here
