; The templates come from the dataclasses in workers.py.

(defrule over-allowance
  (Expense (item ?item) (category ?category) (amount ?amount))
  (Allowance (category ?category) (limit ?limit&:(> ?amount ?limit)))
  =>
  (assert (Breach (item ?item) (reason (format nil "%.2f over the allowance" (- ?amount ?limit))))))

(defrule no-allowance
  (Expense (item ?item) (category ?category))
  (not (Allowance (category ?category)))
  =>
  (assert (Breach (item ?item) (reason "no allowance for this category"))))

(defrule no-receipt
  (ReceiptRule (above ?above))
  (Expense (item ?item) (receipt FALSE) (amount ?amount&:(> ?amount ?above)))
  =>
  (assert (Breach (item ?item) (reason "no receipt"))))
