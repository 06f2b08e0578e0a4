(defrule over-limit
  (Limits (max_amount ?max))
  (Payment (amount ?amount&:(> ?amount ?max)))
  =>
  (assert (Flag (reason "over-limit"))))

(defrule blocked-country
  (Payment (country ?country))
  (Limits (blocked $? ?country $?))
  =>
  (assert (Flag (reason "blocked-country") (subject ?country))))

(defrule bulk
  (Limits (max_quantity ?max))
  (Line (product ?product) (quantity ?quantity&:(> ?quantity ?max)))
  =>
  (assert (Flag (reason "bulk") (subject ?product))))

(defrule gift-coupon
  (Payment (verified FALSE) (coupon ?coupon&~nil) (tags $? "gift" $?))
  =>
  (assert (Flag (reason "gift-coupon") (subject ?coupon))))

(defrule past-chargeback
  (exists (Incident (kind "chargeback")))
  =>
  (assert (Flag (reason "past-chargeback"))))

(defrule review
  (declare (salience -1))
  (exists (Flag))
  =>
  (assert (Decision (outcome "review") (flags (length$ (find-all-facts ((?flag Flag)) TRUE))))))

(defrule accept
  (declare (salience -1))
  (not (Flag))
  =>
  (assert (Decision (outcome "accept") (flags 0))))
